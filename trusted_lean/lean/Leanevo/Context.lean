import Lean.Elab.Import
import Lean.Language.Lean
import Leanevo.Cache
import Leanevo.Imports
import Leanevo.Wire
/-!
Elaborates a task's context and statement. Nothing here ever sees a submission.

A *source* is a Lean file. A *task* is a statement at a command boundary of that file.
-/
open Lean Elab

namespace Leanevo

/-- The state between two commands. `assumedTheorems` names the theorems whose proofs were skipped. -/
structure Frame where
  state : Command.State
  parser : Parser.ModuleParserState
  assumedTheorems : NameSet := {}
  /-- The command that produced this state. -/
  command : Syntax := .missing
  /-- Whether an earlier proof that was not skipped contains `sorry`. -/
  hasSorry : Bool := false

structure Source where
  input : Parser.InputContext
  /-- Skip the proofs of theorems. Only for files whose proofs have been checked before. -/
  skipProofs : Bool
  /-- Newest first. Extended only up to the offsets that tasks request. -/
  frames : IO.Ref (List Frame)
  /-- The error of the command that follows the newest frame, once that has failed. -/
  failure : IO.Ref (Option IO.Error)

structure ElaboratedTask where
  frame : Frame
  statement : String
  /-- The theorem's name, universe parameters and type. -/
  goal : ConstantVal
  /-- How many binders precede the statement's colon. -/
  arity : Nat
  /-- The state in which its proof is elaborated. -/
  proofState : Command.State
  /-- The statement has attributes or modifiers that only its real command validates. -/
  hasModifiers : Bool

def parseCommand (input : Parser.InputContext) (state : Command.State)
    (parser : Parser.ModuleParserState) : Syntax × Parser.ModuleParserState × MessageLog :=
  let scope := state.scopes.head!
  Parser.parseCommand input
    { env := state.env, options := scope.opts, currNamespace := scope.currNamespace,
      openDecls := scope.openDecls } parser {}

/-- Runs `action`; its exceptions, running out of heartbeats included, become messages. -/
def runCommand (input : Parser.InputContext) (state : Command.State) (ref : Syntax)
    (action : Command.CommandElabM Unit) : IO Command.State := do
  let context : Command.Context :=
    { fileName := input.fileName, fileMap := input.fileMap, ref, snap? := none, cancelTk? := none }
  match ← ((withLogging action) context |>.run state).toBaseIO with
  | .ok (_, state) => return state
  | .error error => throw (.userError (← error.toMessageData.toString))

def throwOnError (subject : String) (messages : MessageLog) : IO Unit := do
  if let some message := messages.toList.find? (·.severity == .error) then
    throw (.userError s!"{subject}, line {message.pos.line}: {← message.data.toString}")

/-- The universes that are in scope, with those that a `variable` has bound by itself. -/
def Frame.getUniverses (frame : Frame) : IO (List Name) := do
  let levelNames ← IO.mkRef []
  discard <| runCommand (Parser.mkInputContext "" "query") frame.state .missing <|
    Command.runTermElabM fun _ => do levelNames.set (← Term.getLevelNames)
  levelNames.get

/-- The `theorem` node of a command that is one. Mathlib's `lemma` has the same parts. -/
def theorem? (command : Syntax) : Option Syntax :=
  if command.isOfKind `lemma
      || command.isOfKind ``Parser.Command.declaration && command[1].isOfKind ``Parser.Command.theorem
  then some command[1] else none

def isSorry (node : Syntax) : Bool :=
  node.isOfKind ``Parser.Term.sorry || node.isOfKind ``Parser.Tactic.tacticSorry

/-- The command with `sorry` for its proof. Proofs that later text can depend on are kept:
`rfl`, which `dsimp` looks for, and those that declare lemmas of their own. -/
def withoutProof? (env : Environment) (command : Syntax) : Option Syntax := do
  let proof := (← theorem? command)[3]
  guard (proof[1].getId != `rfl && (proof.find? (·.isOfKind ``Parser.Term.letRecDecl)).isNone)
  let stub ← (Parser.runParserCategory env `command "theorem t : t := by sorry").toOption
  return command.setArg 1 (command[1].setArg 3 stub[1][3])

/-- The theorem that `command` declared, under its full name. -/
def getDeclaredTheorem (input : Parser.InputContext) (command : Syntax) (before after : Command.State) :
    IO TheoremVal := do
  let writtenName := command[1][1][0].getId
  let scope := before.scopes.head!.currNamespace
  let name := if rootNamespace.isPrefixOf writtenName then writtenName.replacePrefix rootNamespace .anonymous
    else scope ++ writtenName
  for candidate in [name, mkPrivateName after.env name] do
    if let some (.thmInfo value) := after.env.find? candidate then
      unless before.env.contains candidate do return value
  throw (.userError s!"{input.fileName} declares no theorem {name}")

/-- A declaration's name as source text: without its private prefix, and escaped. -/
def formatName (name : Name) : String :=
  ".".intercalate <| (privateToUserName name).components.map fun
    | .str _ part => (Name.escapePart part).getD part
    | other => toString other

/-- The limits for one declaration in the kernel. Certificates allow at least as much. -/
def kernelLimits : Options := maxRecDepth.set (maxHeartbeats.set {} 200000) 100000

def Source.elabNextCommand (source : Source) (frame : Frame) : IO Frame := do
  let (command, parser, errors) := parseCommand source.input frame.state frame.parser
  throwOnError "the context" errors
  if Parser.isTerminalCommand command then
    if command.isOfKind ``Parser.Command.eoi && frame.parser.pos < parser.pos then
      return { frame with parser, command }
    throw (.userError "the context ends before the statement")
  let stub? := if source.skipProofs then withoutProof? frame.state.env command else none
  let state ← runCommand source.input frame.state command (Command.elabCommand (stub?.getD command))
  throwOnError "the context" state.messages
  let mut assumedTheorems := frame.assumedTheorems
  if stub?.isSome then
    assumedTheorems := assumedTheorems.insert (← getDeclaredTheorem source.input command frame.state state).name
  return { state := { state with messages := {} }, parser, assumedTheorems, command,
           hasSorry := frame.hasSorry || stub?.isNone && (command.find? isSorry).isSome }

partial def Source.getFrameAt (source : Source) (offset : Nat) : IO Frame := do
  let frames ← source.frames.get
  let newest :: _ := frames | throw (.userError "the source has no start")
  if newest.parser.pos.byteIdx < offset then
    if let some error ← source.failure.get then throw error
    try source.frames.set ((← source.elabNextCommand newest) :: frames)
    catch error => source.failure.set error; throw error
    return ← source.getFrameAt offset
  let some frame := frames.find? (·.parser.pos.byteIdx == offset)
    | throw (.userError "the statement does not start between two commands")
  return frame

def hiddenName : String := "_goal✝"

/-- Elaborates the statement under a hidden name and without attributes, so that its auxiliary
definitions exist and no tactic finds the theorem itself. Its visibility is kept. -/
def Frame.elabStatement (frame : Frame) (statement : String) : IO ElaboratedTask := do
  -- Warnings decide nothing, here or in a certificate.
  let scopes := frame.state.scopes.map fun scope =>
    if warningAsError.get scope.opts then { scope with opts := warningAsError.set scope.opts false }
    else scope
  let frame := { frame with state.scopes := scopes }
  let text := statement ++ " := sorry"
  let input := Parser.mkInputContext text "the statement"
  let (command, parser, errors) := parseCommand input frame.state {}
  throwOnError "the statement" errors
  let some node := (theorem? command).filter fun node =>
      parser.pos.byteIdx == text.utf8ByteSize
      && node[3].getPos?.map (·.byteIdx) == some (statement.utf8ByteSize + 1)
    | throw (.userError "the statement is not one `theorem` without its proof")
  let writtenName := node[1][0].getId
  let hidden := node.setArg 1 (node[1].setArg 0 (mkIdent (.str writtenName.getPrefix hiddenName)))
  let (modifiers, docIndex, visibilityIndex) := (command[0], 0, 2)
  let hasModifiers := modifiers.getArgs.zipIdx.any fun (modifier, index) =>
    index != docIndex && index != visibilityIndex && !modifier.isNone
  let cleared := modifiers.modifyArgs (·.map fun _ => mkNullNode)
  let command := command.setArgs #[cleared.setArg visibilityIndex modifiers[visibilityIndex], hidden]
  let state ← runCommand input frame.state command do
    Command.elabCommand command
    -- Lean opens `A` for the proof of `theorem A.b`.
    unless writtenName.isAtomic || rootNamespace.isPrefixOf writtenName do
      Command.elabCommand (← `(namespace $(mkIdent writtenName.getPrefix)))
  throwOnError "the statement" state.messages
  let goal ← getDeclaredTheorem input command frame.state state
  let name := writtenName.updatePrefix goal.name.getPrefix
  let checked ← runCommand input frame.state command (Command.liftCoreM (checkNotAlreadyDeclared name))
  throwOnError "the statement" checked.messages
  return { frame, statement, hasModifiers, goal := { goal.toConstantVal with name },
           arity := goal.value.getNumHeadLambdas, proofState := { state with messages := {} } }

/-- The imports, sources and tasks that one process has loaded. It serves one list of imports, because some of Lean's indexes
belong to the process. -/
structure Loader where
  options : Options
  imported : IO.Ref (Option (Array Import × Environment))
  sources : Cache Source
  tasks : Cache ElaboratedTask

def Loader.new (options : Options) : IO Loader := do
  return { options := options.setBool `Elab.async false, imported := ← IO.mkRef none,
           sources := ← Cache.new 64, tasks := ← Cache.new 384 }

def Loader.getImportedEnv (loader : Loader) (imports : Array Import) (isModule : Bool) :
    IO Environment := do
  if let some (loaded, env) ← loader.imported.get then
    unless loaded == imports && env.header.isModule == isModule do
      throw (.userError "this process serves other imports")
    return env
  let env ← unsafe importTaskModules imports isModule loader.options
  loader.imported.set (imports, env.setMainModule `Task)
  return env.setMainModule `Task

/-- The project's Lean options, read as `lean -D` reads them. Imports may declare some. -/
def readProjectOptions (ownOptions : Options) : IO Options := do
  let pairs ← IO.ofExcept <| Json.parse ((← IO.getEnv "LEANEVO_OPTIONS").getD "[]")
    >>= fromJson? (α := List (String × String))
  let projectOptions := pairs.foldl (init := Options.empty) fun options (name, value) => options.set name.toName value
  return (← Language.Lean.reparseOptions projectOptions).mergeBy (fun _ _ ownValue => ownValue) ownOptions

def Loader.openSource (loader : Loader) (text : String) (skipProofs : Bool) : IO Source := do
  let input := Parser.mkInputContext text "the context" (normalizeLineEndings := false)
  let (header, parser, errors) ← Parser.parseHeader input
  throwOnError "the context" errors
  let env ← loader.getImportedEnv (headerToImports header) (HeaderSyntax.isModule header)
  let state := Command.mkState env {} (← readProjectOptions loader.options)
  let state := { state with infoState.enabled := false }
  return { input, skipProofs, frames := ← IO.mkRef [{ state, parser }], failure := ← IO.mkRef none }

/-- The request's source. Its text is sent only after the answer "unknown source". -/
def Loader.getSource (loader : Loader) (request : Json) : IO Source := do
  loader.sources.getOrInsert (← field String request "source") do
    let .str text := request.getObjValD "text" | throw (.userError "unknown source")
    loader.openSource text (← field Bool request "assume")

/-- Reports any error of `action` as an invalid task. -/
def withTaskErrors (action : IO α) : IO α := do
  try action catch error => throw (.userError s!"invalid task: {error}")

def Loader.getTask (loader : Loader) (send : Send) (request : Json) : IO ElaboratedTask := do
  loader.tasks.getOrInsert (← field String request "task") <| whileLoading send <| withTaskErrors do
    let frame ← (← loader.getSource request).getFrameAt (← field Nat request "offset")
    frame.elabStatement (← field String request "statement")

/-- Answers the request `preload`: elaborates the whole source and the statement, so that later
requests about them need no child process or temporary file. Those requests report any error. -/
def Loader.preload (loader : Loader) (send : Send) (request : Json) : IO Json := do
  let source ← whileLoading send <| withTaskErrors (loader.getSource request)
  discard <| whileLoading send (source.getFrameAt source.input.inputString.utf8ByteSize).toBaseIO
  discard (loader.getTask send request).toBaseIO
  return .null

end Leanevo
