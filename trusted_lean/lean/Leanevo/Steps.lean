import Leanevo.WorkerState
/-!
Runs tactics on saved goals.

A goal's *path* is a JSON array of the steps that reached it, newest first. A step is
`[[tactics, limit], index]`, where `index` selects one of the goals that the tactics left.
-/
open Lean

namespace Leanevo

def mkGoalStateKey (taskId tactics : String) (limit : Nat) (path : Array Json) : String :=
  (Json.arr #[taskId, tactics, limit, .arr path]).compress

/-- The goal at `path`. A worker that lacks it replays the path, uncharged. -/
partial def Worker.getGoalAt (worker : Worker) (send : Send) (task : ElaboratedTask) (taskId : String)
    (path : Array Json) : IO GoalState := do
  let some step := path[0]? | worker.goalStates.getOrInsert taskId do
    let some root ← (worker.mkSubmitter send task 200000).createRootGoal
      | throw (.userError "the task has no goal")
    return root
  let ((tactics, limit), index) ← IO.ofExcept (fromJson? step : Except _ ((String × Nat) × Nat))
  let parentPath := path.extract 1
  let state ← worker.goalStates.getOrInsert (mkGoalStateKey taskId tactics limit parentPath) do
    let parent ← worker.getGoalAt send task taskId parentPath
    let submitter := worker.mkSubmitter send task (4 * limit)
    let (_, some state) ← whileLoading send (submitter.runTactics parent tactics)
      | throw (.userError "a tactic that worked before failed when it was replayed")
    return state
  let some goal := state.goals[index]? | throw (.userError "there is no such goal")
  return { state with goals := [goal] }

def getPath (request : Json) : IO (Array Json) := IO.ofExcept (request.getObjValD "path").getArr?

/-- After this time a batch returns the results that it has, so that it does not delay other
requests or shorten the timeout of its next step. -/
def maxBatchMilliseconds : Nat := 500

/-- Runs the request's `steps` on one goal, and returns a reply for each that ran. It stops after a
step that closes the goal, and before one whose `max_spent` the earlier steps' heartbeats reach. -/
def Worker.runSteps (worker : Worker) (send : Send) (task : ElaboratedTask) (request : Json) : IO Json := do
  let taskId ← field String request "task"
  let path ← getPath request
  let start ← worker.getGoalAt send task taskId path
  let deadline := (← IO.monoMsNow) + maxBatchMilliseconds
  let mut replies := #[]
  let mut spent := 0
  for step in ← IO.ofExcept (request.getObjValD "steps").getArr? do
    unless replies.isEmpty do
      if spent ≥ (← field Nat step "max_spent") || (← IO.monoMsNow) ≥ deadline then break
      if ← worker.indexes.isStale then break
    let (tactics, limit) := (← field String step "tactics", ← field Nat step "limit")
    let submitter := worker.mkSubmitter send task limit
    let result ← IO.mkRef none
    let (elaboration, cost) ← worker.runMeasured send "step" step do
      let (elaboration, state?) ← submitter.runTactics start tactics
      result.set state?
      return elaboration
    spent := spent + min cost limit
    let some state ← result.get
      | replies := replies.push (← buildReply step elaboration cost [])
    replies := replies.push (← buildReply step elaboration cost [("goals", state.goals.length)])
    if cost > limit then continue
    if state.goals.isEmpty then break
    worker.goalStates.insert (mkGoalStateKey taskId tactics limit path) state
  return .arr replies

end Leanevo
