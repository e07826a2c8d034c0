import Lean.Meta.Basic
/-! Answers every analysis of a goal with `null`, as for one that fails. -/
open Lean

namespace Leanevo.Analysis

def answer (_request : Json) (_goal : MVarId) : MetaM Json := pure .null

end Leanevo.Analysis
