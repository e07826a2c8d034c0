import Lean.Util.CollectAxioms
import Leanevo.Context
import Leanevo.ReaderTokens
/-! Splits Lean text into commands, and locates their statements and holes. It elaborates only what
parsing needs, and no proof. It decides no verdict. -/
open Lean Elab

namespace Leanevo.Reader

/-- The commands that are elaborated, so that later ones parse with their notation. -/
inductive Elaborated
  | nothing
  /-- Scopes, options and notation. -/
  | notations
  /-- Also definitions, which some notation and most `open` commands refer to. -/
  | definitions
  deriving BEq, FromJson

def getStart (node : Syntax) : Nat := (node.getPos?.map (·.byteIdx)).getD 0
def getStop (node : Syntax) : Nat := (node.getTailPos?.map (·.byteIdx)).getD 0

def isHole (node : Syntax) : Bool :=
  isSorry node || node.isOfKind ``Parser.Tactic.tacticAdmit
    || node.isOfKind ``Parser.Tactic.tacticStop_

def isValue (node : Syntax) : Bool :=
  [``Parser.Command.declValSimple, ``Parser.Command.declValEqns,
    ``Parser.Command.whereStructInst].contains node.getKind

/-- Describes a command that has no other command inside it. -/
def describeCommand (command : Syntax) : Segment :=
  let hasModifiers := command[0].isOfKind ``Parser.Command.declModifiers
  let modifiers := if hasModifiers then command[0] else .missing
  let body := if hasModifiers then mkNullNode (command.getArgs.extract 1) else command
  let keyword := (body.find? (declarationKeywords.contains ·.getAtomVal) |>.filter fun _ => hasModifiers)
    <|> body.find? (·.isAtom)
  let value := (command[1].getArgs ++ command.getArgs).find? isValue
  let valueHole := value.bind (·.find? isHole)
  { keyword := (keyword.map (·.getAtomVal)).getD "", start := getStart command, stop := getStop command
    documentationStop := max (getStart command) (getStop modifiers[0])
    keywordStop := (keyword.map getStop).getD (getStop command)
    valueStart := (value.map getStart).getD (getStop command)
    visibility := modifiers[2][0][0].getAtomVal
    lastHole := (valueHole <|> command.find? isHole).map getStart }

def describeKeyword (keyword : String) (start stop : Nat) (isPrefix := false) : Segment :=
  { keyword, start, stop, isPrefix, documentationStop := start, keywordStop := stop, valueStart := stop }

/-- Flattens `mutual` blocks, and wrappers such as `open … in` and `#guard_msgs in`. -/
partial def flattenCommand (command : Syntax) : Array Segment :=
  let arity := command.getNumArgs
  if command.isOfKind ``Parser.Command.mutual then
    let describeAtom (atom : Syntax) := describeKeyword atom.getAtomVal (getStart atom) (getStop atom)
    #[describeAtom command[0]] ++ command[1].getArgs.flatMap flattenCommand ++ #[describeAtom command[2]]
  else if arity ≥ 3 && command[arity - 2].isToken "in" then
    let keyword := (command.find? fun node => node.isAtom && node.getAtomVal != "/--"
      && !node.getAtomVal.endsWith "-/").map (·.getAtomVal)
    #[describeKeyword (keyword.getD "") (getStart command) (getStop command[arity - 2]) (isPrefix := true)]
      ++ flattenCommand command[arity - 1]
  else #[describeCommand command]

def Elaborated.includes (level : Elaborated) (command : Syntax) (segments : Array Segment) : Bool :=
  let keyword := (segments.back?.map (·.keyword)).getD ""
  let hasProof := segments.any (["theorem", "lemma", "example"].contains ·.keyword)
  let isDefinition := (command.find? (·.isOfKind ``Parser.Command.declaration)).isSome
    || ["variable", "deriving", "attribute"].contains keyword
  level != .nothing && !hasProof && !keyword.startsWith "#" && (level == .definitions || !isDefinition)

/-- Parses the command at `start`, and returns it with the position after it. A command that is
followed by the rest of an expression has ended too early, at syntax that is not available. -/
def Scanner.parseCommand (scanner : Scanner) (start : Nat) : Except String (Syntax × Nat) := do
  let state := scanner.runParser Parser.topLevelCommandParserFn start
  let formatError (offset : String.Pos.Raw) (message : String) :=
    s!"line {(scanner.input.fileMap.toPosition offset).line}: {message}"
  if let some (offset, _, error) := state.allErrors[0]? then throw (formatError offset (toString error))
  let (command, next) := (state.stxStack.back, state.pos.byteIdx)
  unless scanner.isAtEnd next do
    let fileMap := scanner.input.fileMap
    let token := scanner.readToken next (fileMap.toPosition ⟨getStop command⟩).line
    let isAligned := token.startsLine && token.position.column ≤ (fileMap.toPosition ⟨start⟩).column
    unless isAligned || scanner.startsCommand token do throw (formatError ⟨next⟩ "expected a command")
  return (command, next)

def readSegments (initialState : Command.State) (level : Elaborated) (text : String) :
    IO (Array Segment) := do
  let input := Parser.mkInputContext text "the file" (normalizeLineEndings := false)
  let (_, afterHeader, _) ← Parser.parseHeader input
  let mut state := initialState
  let mut offset := afterHeader.pos.byteIdx
  let mut segments := #[]
  while !input.atEnd ⟨offset⟩ do
    let scope := state.scopes.head!
    let scanner : Scanner := { input, context :=
      { env := state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls } }
    match scanner.parseCommand offset with
    | .ok (command, next) =>
      let parts := flattenCommand command
      if level.includes command parts then
        if let .ok after ← (runCommand input state command (Command.elabCommand command)).toBaseIO then
          state := { after with messages := {} }
      (segments, offset) := (segments ++ parts, next)
    | .error message =>
      let (segment, next) := scanner.readSegment offset message
      (segments, offset) := (segments.push segment, next)
  return segments

/-- Returns the first constant of the task's statement that depends on `sorry`. -/
def findUnfinishedConstant (task : ElaboratedTask) : IO (Option String) := do
  let result ← IO.mkRef none
  discard <| runCommand (Parser.mkInputContext "" "query") task.proofState .missing do
    withoutExporting do
      let name? ← task.goal.type.getUsedConstants.findM? fun name => do
        return name == ``sorryAx || (← collectAxioms name).contains ``sorryAx
      result.set (name?.map formatName)
  result.get

end Leanevo.Reader

open Leanevo in
def main : IO Unit := do
  let loader ← Loader.new {}
  serve fun send request => do
    match ← field String request "ask" with
    | "preload" => loader.preload send request
    | "unfinished" => return toJson (← Reader.findUnfinishedConstant (← loader.getTask send request))
    | _ =>
      -- The request's source is a header, whose imports serve all of `texts`.
      let source ← whileLoading send <| withTaskErrors (loader.getSource request)
      let some header := (← source.frames.get).getLast? | throw (.userError "the source has no start")
      let level ← field Reader.Elaborated request "elaborated"
      let texts ← field (Array String) request "texts"
      return toJson (← texts.mapM (Reader.readSegments header.state level))
