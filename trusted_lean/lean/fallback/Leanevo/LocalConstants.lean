import Lean.Environment
/-! Lists the constants that are not imported, in time that is linear in the whole context. -/
open Lean

namespace Leanevo

def getLocalConstants (env : Environment) : BaseIO (Array ConstantInfo) :=
  return (← env.getLocalConstantInfos).map (·.toConstantInfo)

def getAddedConstants (before after : Environment) : BaseIO (List ConstantInfo) :=
  return (← getLocalConstants after).toList.filter (!before.contains ·.name)

end Leanevo
