import Leanevo.Sketch
import Leanevo.Submit

/-! Finds each `sorry` of a user's file, and states what it stands for. -/

open Lean Elab

namespace Leanevo.Sorries

def encodeRange (node : Syntax) : Json :=
  toJson (((node.getPos?.map (·.byteIdx)).getD 0), (node.getTailPos?.map (·.byteIdx)).getD 0)

/-- The commands that precede an `in`. -/
partial def getPrefixCommands (command : Syntax) : List Syntax :=
  if command.isOfKind ``Parser.Command.in then command[0] :: getPrefixCommands command[2] else []

/-- Elaborates the command again, this time with info trees. Spans are byte offsets. -/
def describeCommand (source : Source) (before : Frame) (command : Syntax) : IO Json := do
  let state ← runCommand source.input { before.state with infoState.enabled := true } command
    (Command.elabCommand command)
  let declared ← before.getUniverses
  let holes ← state.infoState.substituteLazy.get.trees.toList.mapM (Sketch.collectHoles declared none)
  let claim := (theorem? (getInnermostCommand command)).toList.flatMap fun node =>
    [("name", encodeRange node[1][0]), ("statement", encodeRange (mkNullNode #[node[1], node[2]]))]
  let nodes := command.topDown (firstChoiceOnly := true)
  let mut sorries := #[]
  for node in nodes do
    if isSorry node then sorries := sorries.push (encodeRange node)
  return .mkObj <| claim ++ [("span", encodeRange command),
    ("sorries", .arr sorries),
    ("prefixes", toJson ((getPrefixCommands command).map encodeRange)), ("holes", toJson holes.flatten)]

partial def collectAfter (source : Source) (frame : Frame) (commands : Array Json) : IO Json := do
  let (command, parser, errors) := parseCommand source.input frame.state frame.parser
  throwOnError "the context" errors
  if Parser.isTerminalCommand command then return .arr commands
  let next ← source.getFrameAt parser.pos.byteIdx
  if (command.find? isSorry).isNone then return ← collectAfter source next commands
  collectAfter source next (commands.push (← describeCommand source frame command))

def collectAll (source : Source) : IO Json := do
  let some start := (← source.frames.get).getLast? | throw (.userError "the source has no start")
  collectAfter source start #[]

end Leanevo.Sorries
