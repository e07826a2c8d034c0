import Lean.Util.CollectAxioms
import Leanevo.Context
import Leanevo.Decode
/-! Decides whether an exported proof solves a task. It never parses or elaborates a submission. -/
open Lean

namespace Leanevo.Judge

/-- Fails with a reason from a fixed list, and a message. -/
abbrev JudgeM := ExceptT (String × String) IO

instance : MonadEnv (ReaderM Environment) := { getEnv := read, modifyEnv := fun _ => pure () }

def addAxiomsOf (env : Environment) (name : Name) (axioms : List Name) : List Name :=
  let used : Array Name := (collectAxioms name : ReaderM Environment _) env
  used.foldl (fun axioms name => if axioms.contains name then axioms else name :: axioms) axioms

/-- Adds the axioms that the constants in the last argument depend on. A theorem whose proof was
skipped adds none. `visited` holds the context's own constants that were already expanded. -/
partial def collectContextAxioms (task : ElaboratedTask) (visited : NameSet) (axioms : List Name) :
    List Name → JudgeM (List Name)
  | [] => return axioms
  | name :: rest => do
    let env := task.proofState.env
    if env.isImportedConst name then collectContextAxioms task visited (addAxiomsOf env name axioms) rest
    else if visited.contains name || task.frame.assumedTheorems.contains name then
      collectContextAxioms task visited axioms rest
    else match env.toKernelEnv.find? name with
      | none => throw ("malformed_export", s!"{name} is not in the context")
      | some (.axiomInfo _) => collectContextAxioms task (visited.insert name) (addAxiomsOf env name axioms) rest
      | some constant =>
        collectContextAxioms task (visited.insert name) axioms (constant.getUsedConstantsAsSet.toList ++ rest)

/-- Permits the three standard axioms, and those that the context or its project declares. -/
def checkAxiom (env : Environment) (name : Name) : JudgeM Unit := do
  if [``propext, ``Classical.choice, ``Quot.sound].contains name then return
  if name == ``sorryAx then throw ("sorry", "the proof rests on `sorry`")
  if name.components.contains `_native
      || [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler].contains name then
    throw ("native", s!"the proof rests on native evaluation ({name})")
  if let some index := env.getModuleIdxFor? name then
    if [`Init, `Std, `Lean, `Lake].contains env.header.moduleNames[index.toNat]!.getRoot then
      throw ("axiom", s!"the proof rests on the axiom {name}")

/-- Runs the kernel. `failure` is thrown if it rejects `declaration` within its limits. -/
def addDeclaration (env : Kernel.Environment) (declaration : Declaration) (failure : String × String) :
    JudgeM Kernel.Environment :=
  match env.addDecl kernelLimits declaration with
  | .ok env => pure env
  | .error .deterministicTimeout => throw ("heartbeats", "the kernel ran out of heartbeats")
  | .error .deepRecursion => throw ("stack", "the kernel ran out of stack")
  | .error .excessiveMemory => throw ("memory", "the kernel ran out of memory")
  | .error _ => throw failure

/-- Returns the proof's axioms. With `isOwnClaim`, the theorem is an agent's own claim, which is
checked and solves nothing. -/
def judgeExport (task : ElaboratedTask) (rows : Json) (isOwnClaim : Bool) : JudgeM (List Name) := do
  let mut env := task.proofState.env.toKernelEnv
  let proof ← match Decode.decodeProof env.find? rows with
    | .ok proof => pure proof
    | .error message => throw ("malformed_export", message)
  let some (.thmDecl claim) := proof.declarations.back?
    | throw ("malformed_export", "the export does not end with a theorem")
  -- Axioms come first: some would make the kernel run code.
  let constants := proof.contextConstants ++ task.goal.type.getUsedConstants
  let axioms := (NameSet.ofList (← collectContextAxioms task {} [] constants.toList)).toList
  for name in axioms do checkAxiom task.proofState.env name
  for declaration in proof.declarations do
    env ← addDeclaration env declaration ("ill_typed", "the kernel does not accept the proof")
  if isOwnClaim then return axioms
  let value := mkConst claim.name (claim.levelParams.map mkLevelParam)
  let name := Decode.mkSubmissionName proof.declarations.size
  discard <| addDeclaration env (.thmDecl { task.goal with name, value, all := [name] })
    ("statement_changed", "what was proved is not the task's statement")
  return axioms

end Leanevo.Judge

open Leanevo in
def main : IO Unit := do
  let loader ← Loader.new {}
  serve fun send request => do
    if request.getObjValD "ask" == "preload" then return ← loader.preload send request
    let task ← loader.getTask send request
    match ← (Judge.judgeExport task (request.getObjValD "export") (← field Bool request "own")).run with
    | .ok axioms =>
      return .mkObj [("axioms", toJson (axioms.map toString)), ("name", formatName task.goal.name)]
    | .error (reason, message) => return .mkObj [("reason", reason), ("message", message)]
