import Lean.Elab.Tactic.Try
import Lean.Meta.Tactic.Rewrites
import Leanevo.PrivateNames
/-!
Keeps the result and cost of `exact?` and `rw?` independent of what the process ran before.

Their indexes belong to the process. They expand their nodes on first use, and keep them.
-/
open Lean Elab Meta

namespace Leanevo

abbrev StarLemmas := Option (Array (Name × LibrarySearch.DeclMod))

/-- `exact?` appends the current file's lemmas to this process-wide list at every call. Left there,
they would be offered to tasks in which they do not exist. -/
def starLemmas : IO.Ref StarLemmas :=
  private% Lean.Meta.Tactic.LibrarySearch Lean.Meta.LibrarySearch.starLemmasExt

def applyIndex := private% Lean.Meta.Tactic.LibrarySearch Lean.Meta.LibrarySearch.ext

def rewriteIndex := private% Lean.Meta.Tactic.Rewrites Lean.Meta.Rewrites.ext

structure SearchIndexes where
  /-- `starLemmas` as it stood after its index was built. -/
  importedStarLemmas : IO.Ref StarLemmas
  applyNodes : IO.Ref (Array (LazyDiscrTree.Trie (Name × LibrarySearch.DeclMod)))
  rewriteNodes : IO.Ref (Array (LazyDiscrTree.Trie (Name × Rewrites.RwDirection)))
  /-- Whether a run was charged for expanding a node. -/
  wasCharged : IO.Ref Bool

/-- Indexes the imports. Run it in a state that holds nothing else. -/
def SearchIndexes.buildApplyIndex (indexes : SearchIndexes) : MetaM Unit := do
  applyIndex.set none  -- An `exact?` in a context may have built it.
  starLemmas.set none
  discard LibrarySearch.getStarLemmas
  indexes.importedStarLemmas.set (← starLemmas.get)

def SearchIndexes.buildRewriteIndex (_ : SearchIndexes) : MetaM Unit := do
  discard <| Rewrites.rwFindDecls (← Rewrites.createModuleTreeRef) (mkConst ``True)

/-- Records the current nodes, and returns whether they differ from those recorded before. -/
def SearchIndexes.recordNodes (indexes : SearchIndexes) : IO Bool := do
  let record {α} (index : IO.Ref (Option (LazyDiscrTree α))) (nodes : IO.Ref _) : IO Bool := do
    let some tree ← index.get | return false
    let old ← nodes.swap tree.tries
    return !(unsafe ptrEq old tree.tries)
  let applyChanged ← record applyIndex indexes.applyNodes
  return (← record rewriteIndex indexes.rewriteNodes) || applyChanged

/-- Runs `action`, whose heartbeats and index expansions no check is charged for. -/
def SearchIndexes.runUncharged [Monad m] [MonadLiftT IO m] (indexes : SearchIndexes) (action : m Unit) :
    m Unit := do
  let heartbeats ← (IO.getNumHeartbeats : IO _)
  if ← indexes.recordNodes then (indexes.wasCharged.set true : IO _)
  action
  discard indexes.recordNodes
  (IO.setNumHeartbeats heartbeats : IO _)

/-- Whether a charged expansion has occurred since the previous call. -/
def SearchIndexes.takeCharged (indexes : SearchIndexes) : IO Bool := do
  let hasChanged ← indexes.recordNodes
  return (← indexes.wasCharged.swap false) || hasChanged

def queryIndex (index : IO.Ref (Option (LazyDiscrTree α))) (type : Expr) : MetaM (Array β) := do
  if (← index.get).isSome then
    discard <| LazyDiscrTree.findImportMatches index (fun _ _ => pure #[]) (ty := type)
  return #[]

def expandApplyIndex (goal : MVarId) : MetaM Unit := do
  let (_, goal) ← goal.intros
  goal.withContext <| discard <| LibrarySearch.librarySearchSymm (queryIndex applyIndex) goal

def expandRewriteIndex (goal : MVarId) : MetaM Unit := goal.withContext do
  discard <| Rewrites.getSubexpressionMatches (queryIndex (β := Unit) rewriteIndex)
    (← instantiateMVars (← goal.getType))

/-- Makes each search expand the nodes for its goal first, uncharged and with no heartbeat limit.
The added elaborators then defer to Lean's own. -/
def SearchIndexes.expandBeforeSearches (indexes : SearchIndexes) : IO Unit := withImporting do
  let expandFor {α} (expand : MVarId → MetaM Unit) : Tactic.TacticM α := do
    indexes.runUncharged <| withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
      let state ← Tactic.saveState
      let core ← getThe Core.State
      tryCatchRuntimeEx (do expand (← Tactic.getMainGoal)) fun _ => pure ()
      state.restore
      set core
    throwUnsupportedSyntax
  let name := `Leanevo.SearchIndexes.expandBeforeSearches
  for (kind, expand) in [(``Parser.Tactic.exact?, expandApplyIndex),
      (``Parser.Tactic.apply?, expandApplyIndex), (``Parser.Tactic.rewrites?, expandRewriteIndex)] do
    Tactic.tacticElabAttribute.addBuiltin kind name fun _ => expandFor expand
  Tactic.Try.tryTacticElabAttribute.addBuiltin ``Parser.Tactic.exact? name fun _ _ =>
    expandFor expandApplyIndex

def SearchIndexes.new : IO SearchIndexes := do
  let indexes : SearchIndexes := ⟨← IO.mkRef none, ← IO.mkRef #[], ← IO.mkRef #[], ← IO.mkRef false⟩
  indexes.expandBeforeSearches
  return indexes

def SearchIndexes.beginRequest (indexes : SearchIndexes) : IO Unit := discard indexes.takeCharged

/-- Removes what the searches since the last call added. -/
def SearchIndexes.restore (indexes : SearchIndexes) : IO Unit := do
  starLemmas.set (← indexes.importedStarLemmas.get)

/-- Runs `build` uncharged, before a command that may search. -/
def SearchIndexes.prepareCommand (indexes : SearchIndexes) (_isSearch : Bool) (build : IO Unit) : IO Unit :=
  indexes.runUncharged do
    indexes.restore
    build
    indexes.restore

/-- Whether the process must be replaced, because `restore` could not undo a search. -/
def SearchIndexes.isStale (_ : SearchIndexes) : IO Bool := pure false

end Leanevo
