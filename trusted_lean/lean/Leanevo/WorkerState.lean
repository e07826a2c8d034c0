import Lean.LibrarySuggestions.Basic
import Leanevo.Feedback
import Leanevo.SearchIndexes
import Leanevo.Submit
/-! What a worker keeps between requests, and how it counts a request's heartbeats despite that. -/
open Lean Elab

namespace Leanevo

structure Worker where
  loader : Loader
  builtIndexes : IO.Ref (List String)
  goalStates : Cache GoalState
  /-- The newest results with their heartbeats, in case their full messages are requested. -/
  recentResults : Cache (Elaboration × Nat)
  indexes : SearchIndexes
  /-- The keywords of the submission that is running. -/
  keywords : IO.Ref (List String)
  /-- How many earlier runs had each keyword, by their kind of request and whether they failed. -/
  keywordCounts : IO.Ref (Std.HashMap String Nat)

def Worker.new : IO Worker := do
  makeTrySequential
  return { loader := ← Loader.new (Options.empty.setBool `debug.skipKernelTC true),
           indexes := ← SearchIndexes.new, builtIndexes := ← IO.mkRef [], goalStates := ← Cache.new 256,
           recentResults := ← Cache.new 8, keywords := ← IO.mkRef [], keywordCounts := ← IO.mkRef {} }

def runInState (state : Command.State) (action : MetaM α) : IO α := do
  let result ← IO.mkRef none
  let state ← runCommand (Parser.mkInputContext "" "query") state .missing <|
    Command.liftTermElabM do result.set (some (← action))
  throwOnError "the query" state.messages
  let some result ← result.get | throw (.userError "the query was interrupted")
  return result

def Worker.ensureIndex (worker : Worker) (send : Send) (index : String) (build : MetaM Unit) : IO Unit := do
  if (← worker.builtIndexes.get).contains index then return
  let some (_, env) ← worker.loader.imported.get | return
  whileLoading send <| runInState (Command.mkState env {} (maxHeartbeats.set worker.loader.options 0)) build
  worker.builtIndexes.modify (index :: ·)

def buildSuggestionIndex : MetaM Unit := do
  if let some select ← LibrarySuggestions.getSelector then
    discard <| select (← Meta.mkFreshExprMVar (mkConst ``True)).mvarId! {}

def Worker.mkSubmitter (worker : Worker) (send : Send) (task : ElaboratedTask) (limit : Nat) : Submitter :=
  { task, limit, prepare := fun requirements =>
      worker.indexes.prepareCommand (requirements.applyIndex || requirements.rewriteIndex) do
        worker.keywords.modify (requirements.keywords ++ ·)
        IO.setRandSeed 0
        if requirements.applyIndex then worker.ensureIndex send "apply" worker.indexes.buildApplyIndex
        if requirements.rewriteIndex then worker.ensureIndex send "rewrite" worker.indexes.buildRewriteIndex
        if requirements.suggestions then worker.ensureIndex send "suggestions" buildSuggestionIndex }

/-- Runs `action`, and counts its allocations, of which 1000 are one heartbeat. -/
def countAllocations (action : IO α) : IO (α × Nat) := do
  let before ← IO.getNumHeartbeats
  let result ← action
  return (result, (← IO.getNumHeartbeats) - before)

/-- Lean initializes its constants on first use, and counts those allocations too. Returns how many
the run that just ended may have included: the fewer runs have had its keywords, the more. -/
def Worker.estimateInitialization (worker : Worker) (kind : String) (hasFailed : Bool) : IO Nat := do
  let keyPrefix := kind ++ if hasFailed then " failed " else " passed "
  let mut fewestRuns := 1000
  for keyword in ("" :: (← worker.keywords.swap [])).eraseDups do
    let runCount ← worker.keywordCounts.modifyGet fun counts =>
      let runCount := (lookupKey? counts (keyPrefix ++ keyword)).getD 0 + 1
      (runCount, insertKey counts (keyPrefix ++ keyword) runCount)
    fewestRuns := min fewestRuns runCount
  return max 16 (1000 / fewestRuns ^ 2)

/-- Counts the heartbeats of `action` as a warm process would. It runs again if initialization may
have carried its count into another heartbeat, or if it paid for expanding an index. -/
def Worker.countHeartbeats (worker : Worker) (send : Send) (kind : String) (action : IO Elaboration) :
    IO (Elaboration × Nat) := do
  worker.indexes.beginRequest
  worker.keywords.set []
  let mut (elaboration, allocations) ← countAllocations action
  let margin ← worker.estimateInitialization kind elaboration.state.messages.hasErrors
  let mut isCold := (← worker.indexes.takeCharged) || (allocations + 999) % 1000 < margin
  for _ in [0:3] do
    unless isCold do break
    send [("loading", false)]  -- Restarts the engine's timeout.
    (elaboration, allocations) ← countAllocations action
    isCold ← worker.indexes.takeCharged
  worker.indexes.restore
  return (elaboration, (allocations + 999) / 1000)

/-- Returns the result of `action` and its heartbeats. A request for the full messages of a recent
result reuses that result. -/
def Worker.runMeasured (worker : Worker) (send : Send) (kind : String) (request : Json)
    (action : IO Elaboration) : IO (Elaboration × Nat) := do
  let key ← field String request "key"
  if ← field Bool request "full_messages" then
    if let some result ← worker.recentResults.find? key then return result
  let result ← worker.countHeartbeats send kind action
  worker.recentResults.insert key result
  return result

def buildReply (request : Json) (elaboration : Elaboration) (cost : Nat)
    (extraFields : List (String × Json)) : IO Json := do
  let messages ← Feedback.formatMessages (← field Bool request "full_messages") elaboration.state.messages
  return .mkObj <|
    ("heartbeats", cost) :: ("reason", toJson elaboration.reason) :: ("messages", messages) :: extraFields

end Leanevo
