import Lean.Elab.Tactic.Try
/-! Keeps `try?` on one thread. -/
open Lean Elab

namespace Leanevo

def isTrySequential : Bool := true

/-- Makes `try?` run its branches one after another. On other threads their heartbeats would go
uncounted, and the winner would depend on the machine's load. -/
def makeTrySequential : IO Unit := withImporting do
  for (parallel, sequential, keyword) in [
      (``Parser.Tactic.firstPar, ``Parser.Tactic.first, "first"),
      (``Parser.Tactic.attemptAllPar, ``Parser.Tactic.attemptAll, "attempt_all")] do
    Tactic.Try.tryTacticElabAttribute.tableRef.modify (·.insert parallel [])
    Tactic.Try.tryTacticElabAttribute.addBuiltin parallel `Leanevo.makeTrySequential fun tactic =>
      Tactic.Try.evalSuggest ⟨(tactic.raw.setKind sequential).setArg 0 (mkAtom keyword)⟩

end Leanevo
