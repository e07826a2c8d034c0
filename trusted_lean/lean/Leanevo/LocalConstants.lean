import Lean.Environment
import Leanevo.PrivateNames
/-! Lists the constants that are not imported. -/
open Lean

namespace Leanevo

def getLocalConstants (env : Environment) : BaseIO (Array ConstantInfo) :=
  return env.constants.map₂.toArray.map (·.2)

/-- The constants that were declared between `before` and `after`, oldest first. Realized ones
are left out. -/
def getAddedConstants (before after : Environment) : BaseIO (List ConstantInfo) :=
  let getConstants env := private% Lean.Environment Lean.Environment.asyncConsts env
  let getCount env := private% Lean.Environment Lean.AsyncConsts.size (getConstants env)
  let newestFirst := private% Lean.Environment Lean.AsyncConsts.revList (getConstants after)
  return (newestFirst.take (getCount after - getCount before)).reverse.filterMap fun constant =>
    if private% Lean.Environment Lean.AsyncConst.isRealized constant then none
    else (private% Lean.Environment Lean.AsyncConst.constInfo constant).toConstantInfo

end Leanevo
