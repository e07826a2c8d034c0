import Leanevo.Analysis
import Leanevo.EarlierProofs
import Leanevo.Encode
import Leanevo.LocalConstants
import Leanevo.Sorries
import Leanevo.Steps
/-! The untrusted, warm process that elaborates submissions and answers agents' queries. -/
open Lean Elab

namespace Leanevo

def Worker.submit (worker : Worker) (send : Send) (submitter : Submitter) (request : Json) :
    IO (Elaboration × Nat) := do
  worker.runMeasured send (← field String request "ask") request <|
    submitter.elabSubmission (← field String request "lemmas") (← field String request "proof")
      (← field (Option String) request "own_statement")

/-- The kernel's first error in the submission's declarations that are not in `exported`. The judge
never sees those, and a certificate contains them. -/
def checkUnusedDeclarations (task : ElaboratedTask) (env : Environment)
    (exported : Std.HashMap Name Json) : BaseIO (Option MessageData) :=
  return (← getAddedConstants task.frame.state.env env).findSome? fun constant => do
    guard ((lookupKey? exported constant.name).isNone && !task.proofState.env.contains constant.name)
    let name := `_unused
    let declaration ← match constant with
      | .thmInfo value => some (.thmDecl { value with name })
      | .defnInfo value => if value.safety == .safe then some (.defnDecl { value with name }) else none
      | _ => none
    let .error error := env.toKernelEnv.addDecl kernelLimits declaration | none
    return m!"`{privateToUserName constant.name}` is invalid: {error.toMessageData {}}"

def Worker.check (worker : Worker) (send : Send) (submitter : Submitter) (request : Json) : IO Json := do
  let (elaboration, cost) ← worker.submit send submitter request
  let some claim := elaboration.claim | buildReply request elaboration cost []
  if cost > submitter.limit || (← field Bool request "full_messages") then
    return ← buildReply request elaboration cost []
  let (context, env) := (submitter.task.frame.state.env, elaboration.state.env)
  let reject (text : String) := do
    let input := Parser.mkInputContext "" "submission"
    buildReply request (← rejectSubmission input elaboration.state .missing "ill_typed" text) cost []
  let (rows, exported) ← match Encode.encodeProof context env claim with
    | .ok encoded => pure encoded
    | .error message => return ← reject message
  if let some error ← checkUnusedDeclarations submitter.task env exported then
    return ← reject (← error.toString)
  let fields := [("export", rows), ("name", toJson (formatName claim.name))]
  if (← field String request "lemmas").isEmpty then return ← buildReply request elaboration cost fields
  let (depth, visited) := (Feedback.measureLemmaDepth context env claim.type claim.value).run {}
  buildReply request elaboration cost
    (("depth", depth) :: ("lemmas", (visited.toList.filter (·.2.1)).length) :: fields)

def Worker.sketch (worker : Worker) (send : Send) (submitter : Submitter) (request : Json) : IO Json := do
  let (elaboration, cost) ← worker.submit send { submitter with recordInfoTrees := true } request
  if elaboration.claim.isNone then return ← buildReply request elaboration cost []
  let universes ← submitter.task.frame.getUniverses
  let trees := elaboration.state.infoState.substituteLazy.get.trees.toList
  let holes ← trees.mapM (Sketch.collectHoles universes none)
  buildReply request elaboration cost [("goals", holes.flatten.length), ("holes", toJson holes.flatten)]

/-- The context's text up to the task, without the proofs of its theorems. -/
def formatOutline (source : Source) (task : ElaboratedTask) : IO String := do
  let text := source.input.inputString
  let mut (output, start) := ("", (0 : String.Pos.Raw))
  for frame in (← source.frames.get).reverse.takeWhile (·.parser.pos ≤ task.frame.parser.pos) do
    for node in frame.command.topDown (firstChoiceOnly := true) do
      if let some proof := (theorem? node).bind (·[3].getRange?) then
        output := output ++ String.Pos.Raw.extract text start proof.start ++ ":= ⋯"
        start := proof.stop
  return output ++ String.Pos.Raw.extract text start task.frame.parser.pos

def Worker.handleRequest (worker : Worker) (send : Send) (request : Json) : IO Json := do
  -- The engine sends the request again, to a new process.
  if ← worker.indexes.isStale then IO.Process.exit 0
  let kind ← field String request "ask"
  if kind == "sorries" then
    return ← whileLoading send <| withTaskErrors do Sorries.collectAll (← worker.loader.getSource request)
  if kind == "preload" then return ← worker.loader.preload send request
  let task ← worker.loader.getTask send request
  if kind == "steps" then return ← worker.runSteps send task request
  let submitter := worker.mkSubmitter send task ((request.getObjValAs? Nat "limit").toOption.getD 200000)
  let env := task.frame.state.env
  let queryGoal (query : MVarId → MetaM Json) : IO Json := do
    let goalState ← worker.getGoalAt send task (← field String request "task") (← getPath request)
    runInState { goalState.state with scopes := submitter.proofState.scopes, messages := {} } do
      setMCtx goalState.mctx
      query goalState.goals.head!
  match kind with
  | "check" => worker.check send submitter request
  | "sketch" => worker.sketch send submitter request
  | "goal" => queryGoal Feedback.describeGoal
  | "lemma" => queryGoal fun goal => goal.withContext do
    return .mkObj (← Sketch.describeLemma (← task.frame.getUniverses) (← goal.getType))
  | "analyze" => queryGoal fun goal => do
    let before ← IO.getNumHeartbeats
    let value ← Analysis.answer request goal
    let cost : Nat := ((← IO.getNumHeartbeats) - before + 999) / 1000
    return .mkObj [("value", value), ("heartbeats", cost)]
  | "earlier_proofs" => whileLoading send do
    let source ← worker.loader.getSource request
    discard <| source.getFrameAt task.frame.parser.pos.byteIdx
    let earlier := (← source.frames.get).reverse.takeWhile (·.parser.pos ≤ task.frame.parser.pos)
    let commands := earlier.toArray.map fun frame => (frame.command, frame.state)
    let text := String.Pos.Raw.extract source.input.inputString 0 task.frame.parser.pos
    runInState submitter.proofState (EarlierProofs.answer request text commands)
  | "tactics" => return Feedback.listTactics env
  | "lookup" => runInState submitter.proofState (Feedback.describeConstant (← field String request "name"))
  | "outline" =>
    let source ← worker.loader.getSource request
    discard <| whileLoading send (source.getFrameAt task.frame.parser.pos.byteIdx)
    return ← formatOutline source task
  | "local_theorems" => return Feedback.listTheorems env (← getLocalConstants env)
  | "imported_theorems" => whileLoading send do
    let imported := ((← worker.loader.imported.get).map (·.2)).getD env
    let (first, last) ← field (Nat × Nat) request "modules"
    let modules := env.header.moduleData.extract first last
    return if modules.isEmpty then .null else Feedback.listTheorems imported (modules.flatMap (·.constants))
  | other => throw (.userError s!"unknown request {other}")

end Leanevo

def main : IO Unit := do
  Leanevo.serve (← Leanevo.Worker.new).handleRequest
