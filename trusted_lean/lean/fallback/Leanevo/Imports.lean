import Lean.Elab.Command
/-! Imports a task's modules through the public API, which copies those that are already mapped. -/
open Lean

namespace Leanevo

elab "#keep_imports" : command => pure ()

unsafe def importTaskModules (imports : Array Import) (isModule : Bool) (options : Options) :
    IO Environment := do
  enableInitializersExecution
  importModules imports options (leakEnv := true) (loadExts := true)
    (level := if isModule then .exported else .private)

end Leanevo
