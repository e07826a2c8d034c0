import Lean.Elab.Command
import Leanevo.PrivateNames
/-!
Imports a task's modules into a process that has already imported our program.

A module's files can be mapped only once in a process, and a plain second import would copy them:
0.4 GB for `Init`, and 2 GB for `Lean`. So the mapped ones are used again, by way of Lean's
private definitions.
-/
open Lean

namespace Leanevo

initialize programHeader : IO.Ref (Option EnvironmentHeader) ← IO.mkRef none

/-- Each program's entry file runs this before `main`. -/
elab "#keep_imports" : command => do programHeader.set (some (← getEnv).header)

abbrev Part := ModuleData × CompactedRegion

unsafe def getMappedModules : IO ImportState := do
  let some header ← programHeader.get | throw (.userError "the entry file lacks #keep_imports")
  let byPath : Std.HashMap String Part := header.regions.foldl (init := {}) fun parts region =>
    parts.insert region.filePath.toString
      (unsafeCast (private% Lean.CompactedRegion Lean.CompactedRegion.root region), region)
  let mut modules := {}
  for module in header.modules do
    let olean ← findOLean module.module
    let parts (extensions : Array String) := extensions.filterMap (byPath[olean.withExtension · |>.toString]?)
    modules := Std.HashMap.insert modules module.module <|
      private% Lean.Environment Lean.ImportedModule.mk module
        (parts #["olean", "olean.server", "olean.private"]) (parts #["ir.sig", "ir"]) false
  return private% Lean.Environment Lean.ImportState.mk modules #[]

/-- The modules that `imports` reach, each after its own imports. -/
partial def collectTransitiveImports (state : ImportState) (imports : Array Import) (collected : NameSet × Array Name) :
    NameSet × Array Name :=
  imports.foldl (init := collected) fun (seen, order) { module, .. } =>
    if seen.contains module then (seen, order) else
    let data := (private% Lean.Environment Lean.ImportState.moduleNameMap state)[module]?.bind
      (private% Lean.Environment Lean.ImportedModule.parts · |>.back?)
    let (seen, order) := collectTransitiveImports state ((data.map (·.1.imports)).getD #[]) (seen.insert module, order)
    (seen, order.push module)

/-- The modules that a `module` file loads, each with whether its code may run at compile time. -/
structure ModuleView where
  modules : Std.HashMap Name (EffectiveImport × Bool) := {}
  order : Array Name := #[]

/-- Applies the visibility rules of `Lean.importModulesCore` to modules that are already mapped.
`parent` and `parentIsMeta` describe the module whose `imports` these are. -/
partial def ModuleView.addImports (getImports : Name → Array Import) (parent : EffectiveImport)
    (parentIsMeta : Bool) (imports : Array Import) (view : ModuleView) : ModuleView := Id.run do
  let mut view := view
  for item in imports do
    let hasData := parent.hasData && (item.isExported || parent.importAll)
    let importAll := parent.importAll && item.importAll
    let isMeta := parentIsMeta || hasData && item.isMeta
    unless hasData || isMeta || importAll do continue
    let irPhases : IRPhases := if importAll then .all else if isMeta then .comptime else .runtime
    let module : EffectiveImport :=
      { item with hasData, importAll, irPhases, isExported := parent.isExported && item.isExported }
    match view.modules[item.module]? with
    | none =>
      view := view.addImports getImports module isMeta (getImports item.module)
      view := { modules := view.modules.insert item.module (module, isMeta),
                order := view.order.push item.module }
    | some (old, wasMeta) =>
      let merged := { old with
        hasData := old.hasData || hasData, importAll := old.importAll || importAll,
        isExported := old.isExported || module.isExported,
        irPhases := if irPhases == old.irPhases then irPhases else .all }
      if merged.toImport != old.toImport || merged.hasData != old.hasData
          || merged.irPhases != old.irPhases || isMeta && !wasMeta then
        view := { view with modules := view.modules.insert item.module (merged, isMeta || wasMeta) }
        view := view.addImports getImports merged (isMeta || wasMeta) (getImports item.module)
  return view

/-- Narrows `state`, which has every part of every module, to what a `module` file sees. -/
def restrictToModuleView (state : ImportState) (imports : Array Import) : IO ImportState := do
  let mapped := private% Lean.Environment Lean.ImportState.moduleNameMap state
  let getParts (name : Name) :=
    (mapped[name]?.map (private% Lean.Environment Lean.ImportedModule.parts ·)).getD #[]
  let getIRParts (name : Name) :=
    (mapped[name]?.map (private% Lean.Environment Lean.ImportedModule.irParts ·)).getD #[]
  for { module, .. } in imports do
    unless (getParts module).all (·.1.isModule) do
      throw (.userError s!"cannot import non-`module` {module} from `module`")
  let root : EffectiveImport :=
    { module := .anonymous, importAll := true, isExported := true, hasData := true, irPhases := .all }
  let view := ModuleView.addImports (fun name => ((getParts name).back?.map (·.1.imports)).getD #[])
    root false imports {}
  let modules := view.modules.fold (init := {}) fun modules name (module, isMeta) =>
    Std.HashMap.insert modules name <| private% Lean.Environment Lean.ImportedModule.mk module
      (if module.hasData then getParts name else #[])
      (if isMeta || module.importAll then getIRParts name else #[]) isMeta
  return private% Lean.Environment Lean.ImportState.mk modules view.order

unsafe def importTaskModules (imports : Array Import) (isModule : Bool) (options : Options) :
    IO Environment := do
  enableInitializersExecution
  withImporting do
    let (_, state) ← (importModulesCore imports).run (← getMappedModules)
    let state ← if isModule then restrictToModuleView state imports else
      pure <| private% Lean.Environment Lean.ImportState.mk
        (private% Lean.Environment Lean.ImportState.moduleNameMap state) (collectTransitiveImports state imports ({}, #[])).2
    finalizeImport state imports options (leakEnv := true) (loadExts := true)
      (level := if isModule then .exported else .private)

end Leanevo
