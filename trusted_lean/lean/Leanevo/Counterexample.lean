import Leanevo.GoalModel
/-!
Confirms a counterexample that the engine's interpreter found: instantiates the goal with its
values, and has the kernel evaluate the hypotheses and the target. The values arrive as data, in the
form of `TypeTable.encode_value` in `core/agents/goal_evaluation/values.py`.
-/
open Lean Meta

namespace Leanevo.Counterexample

/-- The term of `type` that `value` encodes. -/
partial def buildValue (type : Expr) (value : Json) : MetaM Expr := do
  let type ← whnfD type
  let (tag, number, parts) ← ofExcept (fromJson? (α := String × Nat × Array Json) value)
  match tag, parts with
  | "natural", _ => return mkNatLit number
  | "proposition", _ => return mkConst (if number == 0 then ``False else ``True)
  | "literal", _ => (← GoalModel.listLiterals type)[number]?.getDM failure
  | "function", #[key, result, fallback] =>
    withLocalDeclD `x type.bindingDomain! fun argument => do
      let mut body ← buildValue type.bindingBody! fallback
      if result != fallback then
        let condition ← mkEq argument (← buildValue type.bindingDomain! key)
        body ← mkAppM ``ite #[condition, ← buildValue type.bindingBody! result, body]
      mkLambdaFVars #[argument] body
  | "constructor", _ =>
    let .const name levels := type.getAppFn | failure
    let some constructor := (← getConstInfoInduct name).ctors[number]? | failure
    parts.foldlM (init := mkAppN (.const constructor levels) type.getAppArgs) fun term part => do
      return .app term (← buildValue (← whnfD (← inferType term)).bindingDomain! part)
  | _, _ => failure

/-- The constructor at the head of the closed `term`, and its fields, by the kernel's reduction. -/
def reduceToConstructor (term : Expr) : MetaM (Name × Array Expr) := do
  let reduced ← ofExceptKernelException (Kernel.whnf (← getEnv) {} (← instantiateMVars term))
  let .const name _ := reduced.getAppFn | failure
  return (name, reduced.getAppArgs.extract (← getConstInfoCtor name).numParams)

/-- The truth value of the closed proposition `claim`. Fails if the kernel cannot compute it. -/
partial def evaluateProposition (claim : Expr) : MetaM Bool := withIncRecDepth do
  let claim := claim.cleanupAnnotations.headBeta
  if claim.isArrow then
    guard (← isProp claim.bindingDomain!)
    return ← (not <$> evaluateProposition claim.bindingDomain!) <||> evaluateProposition claim.bindingBody!
  match_expr claim with
  | Not operand => not <$> evaluateProposition operand
  | And left right => evaluateProposition left <&&> evaluateProposition right
  | Or left right => evaluateProposition left <||> evaluateProposition right
  | Iff left right => return (← evaluateProposition left) == (← evaluateProposition right)
  | _ =>
    if let .some inst ← trySynthInstance (mkApp (mkConst ``Decidable) claim) then
      return (← reduceToConstructor inst).1 == ``Decidable.isTrue
    let some (type, left, right) := claim.eq? | evaluateProposition (← unfoldDefinition claim)
    if type.isProp then return ← evaluateProposition (mkIff left right)
    if ← isProp type then return true
    let (leftName, leftFields) ← reduceToConstructor left
    let (rightName, rightFields) ← reduceToConstructor right
    pure (leftName == rightName) <&&> (leftFields.zip rightFields).allM fun (leftField, rightField) =>
      isProof leftField <||> (mkEq leftField rightField >>= evaluateProposition)

/-- Whether `claim` is false with `Nat` for its type variables and `values` for its other variables. -/
partial def isRefuted (claim : Expr) (values : List Json) : MetaM Bool := do
  let .forallE _ domain body _ := claim.cleanupAnnotations | not <$> evaluateProposition claim
  if domain.isSort && !domain.isProp then
    return ← isDefEq domain (mkSort .one) <&&> isRefuted (body.instantiate1 (mkConst ``Nat)) values
  if (← isClass? domain).isSome then
    if let .some inst ← trySynthInstance domain then return ← isRefuted (body.instantiate1 inst) values
  if ← isProp domain then
    let proof := mkApp (mkConst ``lcProof) domain
    return ← evaluateProposition domain <&&> isRefuted (body.instantiate1 proof) values
  let value :: otherValues := values | failure
  isRefuted (body.instantiate1 (← buildValue domain value)) otherValues

/-- `values` are in the order of the variables of `GoalModel.exportGoal`. -/
def confirmCounterexample (values : List Json) (goal : MVarId) : MetaM Bool := do
  let (_, goal) ← goal.intros
  goal.withContext do
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let claim ← zetaReduce (← instantiateMVars (← mkForallFVars (locals.map (·.toExpr)) (← goal.getType)))
  let parameters := (collectLevelParams {} claim).params.toList
  let levels := parameters.map fun name =>
    if locals.any (·.type == .sort (.param name)) then Level.one else .zero
  withLCtx {} #[] (isRefuted (claim.instantiateLevelParams parameters levels) values)

end Leanevo.Counterexample
