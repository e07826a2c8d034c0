import Lean.Message
/-! Formats a whole message to get its first line. -/
open Lean

namespace Leanevo

def formatHeadline (data : MessageData) : BaseIO String :=
  return ((← data.toString).splitOn "\n").headD ""

end Leanevo
