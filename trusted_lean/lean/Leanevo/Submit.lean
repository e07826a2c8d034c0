import Lean.Elab.Tactic.Basic
import Leanevo.Context
import Leanevo.Guard
/-! Elaborates a submission, or one tactic on saved goals, under the guard and a heartbeat limit. -/
open Lean Elab Meta

namespace Leanevo

/-- How elaboration ended. Only the judge can turn a `claim` into a solve. -/
structure Elaboration where
  state : Command.State
  /-- Set when the submission was rejected without an error from Lean. -/
  reason : Option String := none
  claim : Option TheoremVal := none

structure Submitter where
  task : ElaboratedTask
  limit : Nat
  /-- Builds the indexes that the text requires, uncharged. -/
  prepare : Guard.Requirements → IO Unit
  /-- Keep Lean's record of each goal, which a sketch needs. -/
  recordInfoTrees : Bool := false

/-- Sets `limit`, overriding a higher `maxHeartbeats` of the context. The kernel is left to the judge, unless
the submission needs it or has changed a limit that it obeys. -/
def Submitter.applyLimits (self : Submitter) (requirements : Guard.Requirements) (state : Command.State) :
    Command.State :=
  { state with scopes := state.scopes.map fun scope =>
      let requestedLimit := maxHeartbeats.get scope.opts
      let opts := maxHeartbeats.set scope.opts (if requestedLimit == 0 then self.limit else min requestedLimit self.limit)
      let hasOwnLimit := requestedLimit < self.limit && requestedLimit != 0
        || maxRecDepth.get scope.opts != maxRecDepth.get self.task.frame.state.scopes.head!.opts
      { scope with opts := opts.setBool `debug.skipKernelTC !(requirements.kernel || hasOwnLimit) } }

def Submitter.applyBudget (self : Submitter) (state : Command.State) : Command.State :=
  { state with infoState.enabled := self.recordInfoTrees, scopes := state.scopes.map fun scope =>
      { scope with opts := maxHeartbeats.set scope.opts self.limit } }

def Submitter.proofState (self : Submitter) : Command.State := self.applyBudget self.task.proofState

def rejectSubmission (input : Parser.InputContext) (state : Command.State) (node : Syntax)
    (reason text : String) : IO Elaboration := do
  return { state := ← runCommand input state node (logError text), reason }

/-- Passes `node` through the guard, and then runs `next`. -/
def Submitter.withGuard (self : Submitter) (input : Parser.InputContext) (state : Command.State)
    (node : Syntax) (next : Guard.Requirements → Command.State → IO Elaboration) : IO Elaboration := do
  let kinds := ((Parser.parserExtension.getState state.env).categories.find? `command).map (·.kinds)
  let name := self.task.goal.name.componentsRev.headD .anonymous
  match Guard.checkSyntax (kinds.getD {}) [name, .mkSimple hiddenName] node {} with
  | .error refusal =>
    rejectSubmission input state refusal.node refusal.reason s!"`{refusal.construct}` is not allowed in a submission"
  | .ok requirements =>
    self.prepare requirements
    next requirements (self.applyLimits requirements state)

/-- Enters the statement's binders, as its own `theorem` command would. -/
def ElaboratedTask.withBinders (task : ElaboratedTask) (body : Array Expr → Expr → TermElabM α) : TermElabM α :=
  Term.withDeclName task.goal.name <| withDeclNameForAuxNaming task.goal.name <|
  Term.withLevelNames task.goal.levelParams.reverse <|
  forallBoundedTelescope task.goal.type task.arity (cleanupAnnotations := true) fun binders target => do
    let mut sectionFVars := {}
    for binder in binders.reverse do
      if let some id := (← read).sectionVars.find? (← binder.fvarId!.getUserName) then
        sectionFVars := sectionFVars.insert id binder
    withReader ({ · with sectionFVars }) (body binders target)

/-- The fast path: elaborates only the proof, against the task's cached type. -/
def Submitter.elabAgainstType (self : Submitter) (input : Parser.InputContext) (state : Command.State)
    (proof : Syntax) : IO Elaboration := do
  let claim ← IO.mkRef none
  let state ← runCommand input state proof <|
    Command.liftTermElabM <| self.task.withBinders fun binders target => do
      let value ← Term.elabTermEnsuringType proof target
      Term.synthesizeSyntheticMVarsNoPostponing
      unless ← MonadLog.hasErrors do
        let value ← instantiateMVars (← mkLambdaFVars binders value)
        unless value.hasMVar do claim.set (some { self.task.goal with value })
  return { state, claim := ← claim.get }

def Submitter.elabAsCommand (self : Submitter) (input : Parser.InputContext) (state : Command.State)
    (command : Syntax) : IO Command.State :=
  runCommand input state command (Command.elabCommand (Guard.capHeartbeats { setsOption := true } self.limit command))

/-- The theorem inside any number of `… in` prefixes. -/
partial def getInnermostCommand (command : Syntax) : Syntax :=
  if command.isOfKind ``Parser.Command.in then getInnermostCommand command[2] else command

def Submitter.elabTheorem (self : Submitter) (input : Parser.InputContext) (state : Command.State)
    (command : Syntax) (hasNoLemmas : Bool) (prefixNeedsKernel := false) : IO Elaboration :=
  let value := (getInnermostCommand command)[1][3]
  self.withGuard input state value fun requirements state => do
    -- Lean tags a theorem by `rfl` as `@[defeq]`, which requires an equality of exposed terms.
    let validatesDefEq := value[1].getId == `rfl
      && (state.env.header.isModule || !self.task.goal.type.getForallBody.isEq)
    if hasNoLemmas && !requirements.command && !self.task.hasModifiers && !validatesDefEq then
      let proof := Guard.capHeartbeats requirements self.limit value[1]
      let elaboration ← self.elabAgainstType input (self.applyLimits requirements self.proofState) proof
      if elaboration.claim.isSome || elaboration.state.messages.hasErrors then return elaboration
    let state := if prefixNeedsKernel then self.applyLimits { kernel := true } state else state
    let after ← self.elabAsCommand input state command
    if after.messages.hasErrors then return { state := after }
    return { state := after, claim := ← getDeclaredTheorem input (getInnermostCommand command) state after }

/-- Reads `lemmas`, the statement and `proof` as one file. The statement must come out as the head
of the last command, exactly where it was put. `ownStatement` replaces the task's statement. -/
partial def Submitter.elabSubmission (self : Submitter) (lemmas proof : String) (ownStatement : Option String) :
    IO Elaboration := do
  let (prefixText, statement) := (lemmas ++ "\n", ownStatement.getD self.task.statement)
  let text := prefixText ++ statement ++ " := " ++ proof
  let input := Parser.mkInputContext text "submission" (normalizeLineEndings := false)
  let assignPosition := prefixText.utf8ByteSize + statement.utf8ByteSize + 1
  let rec go (state : Command.State) (parser : Parser.ModuleParserState) (isFirst : Bool) := do
    let (command, parser, errors) := parseCommand input state parser
    if errors.hasErrors then return { state := { state with messages := errors }, reason := "syntax" }
    if parser.pos.byteIdx < assignPosition && (command.getTailPos?.map (·.byteIdx)).getD 0 < prefixText.utf8ByteSize then
      return ← self.withGuard input state command fun _ state => do
        let state ← self.elabAsCommand input state command
        if state.messages.hasErrors then return { state }
        if state.scopes.length < self.task.frame.state.scopes.length then
          return ← rejectSubmission input state command "forbidden" "`end` closes a scope of the context"
        go state parser false
    let target := getInnermostCommand command
    let startPosition := (target.getPos?.map (·.byteIdx)).getD 0
    unless ((theorem? target).bind (·[3].getPos?)).map (·.byteIdx) == some assignPosition
        && (target[1].getPos?.map (·.byteIdx)).getD 0 >= prefixText.utf8ByteSize do
      return ← self.withGuard input state command fun _ state =>
        rejectSubmission input state command "syntax" "the lemmas run on into the statement"
    if parser.pos.byteIdx < text.utf8ByteSize then
      let rest := Syntax.atom (.synthetic parser.pos parser.pos) ""
      return ← rejectSubmission input state rest "syntax" "text follows the end of the proof"
    if ownStatement.isNone && command.isOfKind target.getKind && startPosition >= prefixText.utf8ByteSize then
      return ← self.elabTheorem input state command isFirst
    self.withGuard input state command fun requirements state => self.elabTheorem input state command false requirements.kernel
  go (self.applyBudget self.task.frame.state) {} true

/-- The goals after some tactics. -/
structure GoalState where
  state : Command.State
  mctx : MetavarContext
  goals : List MVarId

def Submitter.createRootGoal (self : Submitter) : IO (Option GoalState) := do
  let result ← IO.mkRef none
  let input := Parser.mkInputContext "" "submission"
  let state ← runCommand input self.proofState .missing <|
    Command.liftTermElabM <| self.task.withBinders fun _ target => do
      let goal ← mkFreshExprSyntheticOpaqueMVar target
      result.set (some (← getMCtx, [goal.mvarId!]))
  return (← result.get).map fun (mctx, goals) => { state, mctx, goals }

/-- Fails if `term` uses a declaration of the context that has a `sorry`. The judge would refuse
it later, when an agent can no longer try something else. -/
partial def checkNoSorryDependency (frame : Frame) (term : Expr) : StateT NameSet MetaM Unit := do
  let env ← getEnv
  for name in term.getUsedConstants do
    if env.isImportedConst name || frame.assumedTheorems.contains name || (← get).contains name then continue
    modify (·.insert name)
    if let some value := (env.find? name).bind (·.value? true) then
      if value.hasSorry then throwError "`{name}` rests on `sorry`"
      checkNoSorryDependency frame value

/-- Runs tactics on saved goals. The text is read as the lines of a `by` block. -/
def Submitter.runTactics (self : Submitter) (goalState : GoalState) (tactics : String) :
    IO (Elaboration × Option GoalState) := do
  let text := "example := by (\n" ++ tactics ++ "\n)"
  let input := Parser.mkInputContext text "submission" (normalizeLineEndings := false)
  let state := { goalState.state with scopes := self.proofState.scopes, messages := {} }
  let (command, parser, errors) := parseCommand input state {}
  if errors.hasErrors then
    return ({ state := { state with messages := errors }, reason := "syntax" }, none)
  let block := command[1][2][1]
  if block.getTailPos?.map (·.byteIdx) != some parser.pos.byteIdx || !input.atEnd parser.pos then
    return (← rejectSubmission input state command "syntax" "text follows the last tactic", none)
  let result ← IO.mkRef none
  let elaboration ← self.withGuard input state block fun requirements state => do
    let state ← runCommand input state block <| Command.liftTermElabM do
      setMCtx goalState.mctx
      self.task.withBinders fun _ _ => withLCtx {} #[] do
        let run := Tactic.evalTactic (Guard.capHeartbeats requirements self.limit block[1]) *> Tactic.getUnsolvedGoals
        let goals ← (run { elaborator := .anonymous, recover := false }).run' { goals := goalState.goals }
        Term.synthesizeSyntheticMVarsNoPostponing
        if self.task.frame.hasSorry then
          for goal in goalState.goals do
            (checkNoSorryDependency self.task.frame (← instantiateMVars (.mvar goal))).run' {}
        result.set (some (← getMCtx, goals))
    return { state }
  if elaboration.state.messages.hasErrors then return (elaboration, none)
  return (elaboration, (← result.get).map fun (mctx, goals) => { state := elaboration.state, mctx, goals })

end Leanevo
