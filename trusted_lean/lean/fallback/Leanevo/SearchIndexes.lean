import Lean.Meta.Tactic.LibrarySearch
import Lean.Meta.Tactic.Rewrites
/-!
Isolates `exact?` and `rw?` without access to their indexes. Every search runs twice, so that the
counted run finds its nodes expanded. A process to which a search added lemmas is replaced.
-/
open Lean Meta

namespace Leanevo

structure SearchIndexes where
  hasSearched : IO.Ref Bool
  isSecondRun : IO.Ref Bool
  checkStale : IO.Ref (IO Bool)

def SearchIndexes.new : IO SearchIndexes :=
  return ⟨← IO.mkRef false, ← IO.mkRef false, ← IO.mkRef (pure false)⟩

def SearchIndexes.buildApplyIndex (indexes : SearchIndexes) : MetaM Unit := do
  let importedCount := (← LibrarySearch.getStarLemmas).size
  let (context, state) := (← readThe Core.Context, ← getThe Core.State)
  indexes.checkStale.set do
    let (lemmas, _) ← LibrarySearch.getStarLemmas.toIO context state
    return lemmas.size != importedCount

def SearchIndexes.buildRewriteIndex (_ : SearchIndexes) : MetaM Unit := do
  discard <| Rewrites.rwFindDecls (← Rewrites.createModuleTreeRef) (mkConst ``True)

def SearchIndexes.beginRequest (indexes : SearchIndexes) : IO Unit := do
  indexes.hasSearched.set false
  indexes.isSecondRun.set false

def SearchIndexes.takeCharged (indexes : SearchIndexes) : IO Bool := do
  return (← indexes.hasSearched.get) && !(← indexes.isSecondRun.swap true)

def SearchIndexes.restore (_ : SearchIndexes) : IO Unit := pure ()

def SearchIndexes.prepareCommand (indexes : SearchIndexes) (isSearch : Bool) (build : IO Unit) : IO Unit := do
  let heartbeats ← IO.getNumHeartbeats
  if isSearch then indexes.hasSearched.set true
  build
  IO.setNumHeartbeats heartbeats

def SearchIndexes.isStale (indexes : SearchIndexes) : IO Bool := do (← indexes.checkStale.get)

end Leanevo
