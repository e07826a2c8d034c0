import Lean.Meta.Tactic.ExposeNames
import Lean.Meta.Tactic.Intro
import Lean.Meta.ForEachExpr
import Leanevo.Erasure
/-!
Exports a goal in executable form: the constructors of its types, its variables, and its hypotheses
and target both as code and as first-order terms. Type variables stand for `Nat`.
`core/agents/goal_evaluation/model.py` describes the format.
-/
open Lean Meta Leanevo.Erasure

namespace Leanevo.GoalModel

structure Context where
  /-- Type variables and instances, and the closed terms that stand for them. -/
  parameters : Array Expr
  parameterValues : Array Expr

structure Tables where
  types : Array (Expr × Json) := #[]
  symbols : Array (Expr × Json) := #[]

abbrev ModelM := ReaderT Context (StateRefT Tables EraseM)

def formatTerm (term : Expr) : MetaM String :=
  withOptions (fun options => (options.setBool `pp.fieldNotation false).setBool `pp.funBinderTypes true) do
    return (← ppExpr term).pretty 10000

/-- Code for `term`, whose environment holds the values of `scope`. -/
def compileTerm (scope : Array Expr) (term : Expr) : ModelM Json := do
  let context ← read
  eraseTerm ((term.replaceFVars context.parameters context.parameterValues).abstract scope)

/-- Literals of a library type whose constructors need proofs, and so cannot be applied at random. -/
def listLiterals (type : Expr) : MetaM (List Expr) := do
  if type.isConstOf ``Char then return "abA 1".toList.map toExpr
  if type.isConstOf ``String then return ["", "a", "b", "ab", "ba", "aA b"].map toExpr
  let hasNumerals := [``Rat, ``Fin, ``BitVec, ``UInt8, ``UInt16, ``UInt32, ``UInt64].any type.isAppOf
  unless hasNumerals && !type.hasFVar do return []
  let some numerals ← observing? ([0, 1, 2, 3].mapM (mkNumeral type)) | return []
  unless type.isConstOf ``Rat do return numerals
  return numerals ++ [← mkAppM ``Neg.neg #[numerals[1]!], ← mkAppM ``HDiv.hDiv #[numerals[1]!, numerals[2]!]]

def maxTypeCount := 32

/-- The index of `type` in the table of types. -/
partial def internType (type : Expr) : ModelM Nat := do
  let type ← whnfR (← instantiateMVars type).cleanupAnnotations
  let index := (← get).types.size
  if let some existing := (← get).types.findIdx? (·.1 == type) then return existing
  modify fun tables => { tables with types := tables.types.push (type, .null) }
  let fields ← if index < maxTypeCount then describe (← whnfD type) else pure []
  let entry := Json.mkObj (("text", .str (← formatTerm type)) :: fields)
  modify fun tables => { tables with types := tables.types.set! index (type, entry) }
  return index
where
  describe (type : Expr) : ModelM (List (String × Json)) := do
    if type.isConstOf ``Nat || (← read).parameters.contains type then return [("kind", "natural")]
    if type.isProp then return [("kind", "proposition")]
    if ← isProp type then return [("kind", "proof")]
    if type.isArrow then
      return [("kind", "function"),
        ("signature", toJson [← internType type.bindingDomain!, ← internType type.bindingBody!])]
    let .const name levels := type.getAppFn | return []
    let .inductInfo info ← getConstInfo name | return []
    if info.numIndices > 0 then return []
    let constructors ← info.ctors.mapM fun constructor => do
      let signature ← inferType (mkAppN (.const constructor levels) type.getAppArgs)
      forallTelescope signature fun fields _ => do
        let fieldTypes ← fields.mapM fun field => do
          internType (← if ← isProof field then pure (mkConst ``True) else inferType field)
        return Json.mkObj [("name", toString (← unresolveNameGlobal constructor)), ("fields", toJson fieldTypes)]
    let literals ← (← listLiterals type).mapM fun literal => do
      return Json.arr #[← formatTerm literal, ← compileTerm #[] literal]
    return [("kind", "data"), ("name", toString name), ("literals", toJson literals),
      ("constructors", toJson constructors)]

/-- Code that evaluates the proposition `claim` to a `Bool`. -/
partial def compileProposition (scope : Array Expr) (claim : Expr) : ModelM Json := do
  let claim := claim.cleanupAnnotations.headBeta
  let connect (tag : String) (operands : Array Expr) : ModelM Json := do
    return mkCode tag (← operands.mapM (compileProposition scope))
  if claim.isFVar then return ← compileTerm scope claim
  if claim.isArrow then
    if ← isProp claim.bindingDomain! then
      return ← connect "or" #[mkNot claim.bindingDomain!, claim.bindingBody!]
  match_expr claim with
  | Not operand => connect "not" #[operand]
  | And left right => connect "and" #[left, right]
  | Or left right => connect "or" #[left, right]
  | Iff left right => connect "iff" #[left, right]
  | Eq type left right =>
    if type.isProp then return ← connect "iff" #[left, right]
    return mkCode "equal" #[← internType type, ← compileTerm scope left, ← compileTerm scope right]
  | _ =>
    if let .some inst ← trySynthInstance (mkApp (mkConst ``Decidable) claim) then
      return ← compileTerm scope (mkApp2 (mkConst ``Decidable.decide) claim inst)
    let some unfolded ← unfoldDefinition? claim | return mkCode "unsupported"
    withIncRecDepth (compileProposition scope unfolded)

/-- Splits an application into a function symbol and its operands: the explicit arguments on which
no type depends. Fails if what remains mentions a variable. -/
def internSymbol? (term : Expr) : ModelM (Option (Nat × Array Expr)) := do
  let isLiteral := term.isAppOf ``OfNat.ofNat || term.isLambda
  let (function, arguments) := if isLiteral then (term, #[]) else (term.getAppFn, term.getAppArgs)
  if term.isFVar || term.isForall || term.hasMVar then return none
  let parameters := (← getFunInfoNArgs function arguments.size).paramInfo
  let positions := (Array.range parameters.size).filter fun position =>
    let parameter := parameters[position]!
    parameter.isExplicit && !parameter.hasFwdDeps && !parameter.isProp
  let operands := positions.map (arguments[·]!) ++ if function.isFVar then #[function] else #[]
  let declarations ← operands.mapIdxM fun index operand => do
    return (Name.mkSimple s!"operand_{index}_", ← instantiateMVars (← inferType operand))
  withLocalDeclsDND declarations fun placeholders => do
    let mut arguments := arguments
    for position in positions, placeholder in placeholders do
      arguments := arguments.set! position placeholder
    let body := mkAppN (if function.isFVar then placeholders.back! else function) arguments
    let symbol ← instantiateMVars (← mkLambdaFVars placeholders body)
    let context ← read
    if symbol.hasAnyFVar (fun id => !context.parameters.contains (.fvar id)) then return none
    if let some index := (← get).symbols.findIdx? (·.1 == symbol) then return some (index, operands)
    let type ← inferType body
    let code ← if type.isProp then compileProposition placeholders body else compileTerm placeholders body
    let mut template ← formatTerm body
    if operands.isEmpty && body.isApp then template := s!"({template} : {← formatTerm type})"
    let entry := Json.mkObj [("template", template), ("code", code), ("result", ← internType type),
      ("operands", toJson (← declarations.mapM (internType ·.2))),
      ("is_constructor", isLiteral || (← isConstructorApp body))]
    modify fun tables => { tables with symbols := tables.symbols.push (symbol, entry) }
    return some ((← get).symbols.size - 1, operands)

/-- A first-order view of `term`. Variables and unsupported subterms are atoms. -/
partial def exportTerm (term : Expr) : ModelM Json := do
  let term := term.cleanupAnnotations
  match ← internSymbol? term with
  | some (symbol, operands) => return .mkObj [("symbol", symbol), ("operands", .arr (← operands.mapM exportTerm))]
  | none => return .mkObj [("atom", ← formatTerm term), ("type", ← internType (← inferType term))]

def maxSymbolCount := 24

/-- Adds the symbols that the context's own definitions use, starting from those of the goal. -/
def internCalledSymbols : ModelM Unit := do
  let env ← getEnv
  let mut index := 0
  while index < min (← get).symbols.size maxSymbolCount do
    let symbol := (← get).symbols[index]!.1
    index := index + 1
    lambdaTelescope symbol fun _ call => do
      let .const name levels := call.getAppFn | return
      if env.isImportedConst name then return
      let some value := getSourceValue? env name | return
      let body := (value.instantiateLevelParams (← getConstInfo name).levelParams levels).beta call.getAppArgs
      forEachExpr body fun term => do
        let .const callee _ := term.getAppFn | return
        let isCandidate := !env.isImportedConst callee || (← isConstructorApp term)
          || [``HAdd.hAdd, ``HMul.hMul, ``HAppend.hAppend].contains callee
        unless isCandidate && !callee.isInternalDetail && !isMatcherCore env callee do return
        let type ← inferType term
        unless type.isForall || type.isSort || (← isProp type) || (← isClass? type).isSome do
          discard <| internSymbol? term

/-- Adds the operations from which witnesses of `type` are built. -/
def internWitnessSymbols (type : Expr) : ModelM Unit := do
  unless type.isConstOf ``Nat || type.isConstOf ``Int do return
  let one ← mkNumeral type 1
  for term in [← mkNumeral type 0, one, ← mkNumeral type 2, ← mkAdd one one, ← mkMul one one,
      ← mkSub one one, ← mkAppM ``HDiv.hDiv #[one, one]] do
    discard <| internSymbol? term

/-- Instantiates each type variable with `Nat`, and each instance with the one that `Nat` has. -/
def instantiateParameters (locals : Array Expr) : MetaM Context := do
  let mut context : Context := ⟨#[], #[]⟩
  for item in locals do
    let type ← instantiateMVars (← inferType item)
    let mut value? := none
    if type.isSort && !type.isProp then value? := mkConst ``Nat
    else if (← isClass? type).isSome then
      let closed := type.replaceFVars context.parameters context.parameterValues
      let levels := (collectLevelParams {} closed).params.toList
      for level in [Level.zero, .one] do
        let candidate := closed.instantiateLevelParams levels (levels.map fun _ => level)
        if value?.isNone && !closed.hasFVar && (← isTypeCorrect candidate) then
          value? := (← trySynthInstance candidate).toOption
    if let some value := value? then
      context := ⟨context.parameters.push item, context.parameterValues.push value⟩
  return context

def exportProposition (scope : Array Expr) (claim : Expr) : ModelM Json := do
  let claim ← zetaReduce (← instantiateMVars claim)
  return .mkObj [("code", ← compileProposition scope claim), ("term", ← exportTerm claim)]

def exportGoal (known : Array String) (goal : MVarId) : MetaM Json := do
  let (_, goal) ← goal.intros
  let goal ← goal.exposeNames
  goal.withContext do
  let declarations := (← getLCtx).decls.toArray.filterMap (·.filter fun d => !d.isImplementationDetail && !d.isLet)
  let locals := declarations.map (·.toExpr)
  let context ← instantiateParameters locals
  let locals := locals.filter (!context.parameters.contains ·)
  let (proofs, variables) := (← locals.filterM isProof, ← locals.filterM (not <$> isProof ·))
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let build : ModelM Json := do
    let variableEntries ← variables.mapM fun item => do
      return Json.mkObj [("name", ← formatTerm item), ("type", ← internType (← inferType item))]
    let targetEntry ← exportProposition variables target
    let hypotheses ← proofs.mapM fun proof => do exportProposition variables (← inferType proof)
    internCalledSymbols
    let existential ← match_expr target with
      | Exists type predicate => withLocalDeclD `witness type fun witness => do
        internWitnessSymbols type
        let body ← exportProposition (variables.push witness) (predicate.beta #[witness])
        pure (Json.mkObj [("type", ← internType type), ("body", body)])
      | _ => pure .null
    return .mkObj [("variables", .arr variableEntries), ("target", targetEntry), ("hypotheses", .arr hypotheses),
      ("existential", existential), ("types", .arr ((← get).types.map (·.2))),
      ("symbols", .arr ((← get).symbols.map (·.2))), ("definitions", ← eraseDefinitions known)]
  ((build.run context).run' {}).run' #[]

end Leanevo.GoalModel
