import Leanevo.Context
/-! Lists the theorems that precede a task, with the source text of their proofs. -/
open Lean Elab

namespace Leanevo.EarlierProofs

/-- The source of `node`, indented to its column so that its lines stay aligned. -/
def getSourceText (text : String) (fileMap : FileMap) (node : Syntax) : String :=
  match node.getRange? with
  | some range =>
    "".pushn ' ' (fileMap.toPosition range.start).column ++ String.Pos.Raw.extract text range.start range.stop
  | none => ""

def describeTheorem (getText : Syntax → String) (node : Syntax) : Json := Id.run do
  let value := node[3]
  let isTerm := value.isOfKind ``Parser.Command.declValSimple
  let isTactic := isTerm && value[1].isOfKind ``Parser.Term.byTactic
  let proof := if isTactic then value[1][1] else if isTerm then value[1] else value
  let mut steps := #[]
  for part in proof.topDown (firstChoiceOnly := true) do
    if part.isOfKind ``Parser.Tactic.tacticSeq1Indented then
      steps := steps ++ part[0].getSepArgs.map getText
  return .mkObj [("name", toString node[1][0].getId), ("signature", getText node[2]), ("proof", getText proof),
    ("form", if isTactic then "tactic" else if isTerm then "term" else "equations"), ("steps", toJson steps)]

/-- `commands` holds each command before the task, oldest first. `text` ends before the task. -/
def answer (_request : Json) (text : String) (commands : Array (Syntax × Command.State)) : MetaM Json := do
  let getText := getSourceText text (.ofString text)
  let rec findTheorem? (depth : Nat) (command : Syntax) : Option Syntax := match depth with
    | 0 => none
    | depth + 1 =>
      if command.isOfKind ``Parser.Command.in then findTheorem? depth command[2] else theorem? command
  return .arr <| commands.filterMap fun (command, _) => (findTheorem? 8 command).map (describeTheorem getText)

end Leanevo.EarlierProofs
