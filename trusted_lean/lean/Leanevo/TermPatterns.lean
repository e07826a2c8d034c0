import Lean.Linter.Deprecated
import Lean.Meta.Tactic.Simp.Attr
import Lean.OriginalConstKind
/-!
Exports theorems and goals as first-order patterns, which the engine indexes and matches.
`core/agents/retrieval/patterns.py` describes the format.
-/
open Lean Meta

namespace Leanevo.TermPatterns

/-- A `module` file imports theorems as axioms. -/
def isTheorem (env : Environment) (info : ConstantInfo) : Bool :=
  info matches .thmInfo _ || info.isAxiom && wasOriginallyTheorem env info.name

/-- Rewrites `≥`, `>` and `≠` as `simp` does. -/
def normalizeRelation (name : Name) (term : Expr) : Option Expr :=
  if name == ``Ne then
    if term.getAppNumArgs == 3 then mkNot (term.updateFn (mkConst ``Eq)) else none
  else if (name == ``GE.ge || name == ``GT.gt) && term.getAppNumArgs == 4 then
    let relation := term.appFn!.appFn!.updateFn (mkConst (if name == ``GE.ge then ``LE.le else ``LT.lt))
    mkApp2 relation term.appArg! term.appFn!.appArg!
  else none

/-- The token of an implicit argument that is not a variable: only an inductive type is kept. -/
def getImplicitToken (env : Environment) (term : Expr) : String :=
  match term.getAppFn with
  | .const name _ => if env.find? name matches some (.inductInfo _) then s!" {name}/0" else " _"
  | _ => " #implicit/0"

/-- Appends `term` to `text` in postfix order. `term` is under `binderCount` binders of a theorem,
whose variables become pattern variables, and then under `depth` binders of its own. -/
partial def appendTokens (env : Environment) (binderCount depth : Nat) (term : Expr) (text : String) : String :=
  let appendBody := appendTokens env binderCount (depth + 1)
  let appendChild := appendTokens env binderCount depth
  match term with
  | .mdata _ inner => appendChild inner text
  | .lit (.natVal value) => text ++ s!" {value}/0"
  | .bvar index => text ++ if index < depth then s!" #{index}/0" else s!" ?{binderCount + depth - index}"
  | .fvar id => text ++ s!" #{id.name}/0"
  | .lam _ _ body _ => appendBody body text ++ " #fun/1"
  | .forallE _ domain body _ => appendBody body (appendChild domain text) ++ " #forall/2"
  | .letE _ _ value body _ => appendBody body (appendChild value text) ++ " #let/2"
  | .proj _ index inner => appendChild inner text ++ s!" #projection{index}/1"
  | .lit _ | .sort _ | .mvar _ => text ++ " #other/0"
  | .const .. | .app .. => Id.run do
    let .const name _ := term.getAppFn
      | return appendChild term.appArg! (appendChild term.appFn! text) ++ " #apply/2"
    if let some normalized := normalizeRelation name term then return appendChild normalized text
    let some info := env.find? name | return text ++ " _"
    if isTheorem env info then return text ++ " _"
    let mut (text, type, arity) := (text, info.type, 0)
    for argument in term.getAppArgs do
      let binderInfo := if type.isForall then type.bindingInfo! else .default
      if type.isForall then type := type.bindingBody!
      if binderInfo.isInstImplicit then continue
      arity := arity + 1
      text := if binderInfo.isExplicit || argument.isBVar || argument.isFVar then appendChild argument text
        else text ++ getImplicitToken env argument
    return text ++ s!" {name}/{arity}"

/-- Whether `type` ends in a constant that is a predicate. This needs no type inference. -/
def isEvidentProposition (env : Environment) (type : Expr) : Bool :=
  (type.cleanupAnnotations.getForallBody.getAppFn.constName?.bind env.find?).any (·.type.getForallBody.isProp)

/-- The row of `info`, if it is a theorem that a proof may name. -/
def describeTheorem? (env : Environment) (isSimp : Name → Bool) (info : ConstantInfo) : Option Json := Id.run do
  unless isTheorem env info do return none
  let name := privateToUserName info.name
  if name.isInternalDetail || name.getRoot == `Lean || isReservedName env info.name
      || Linter.isDeprecated env info.name then
    return none
  let mut (type, binderCount, hypotheses, hypothesisCount) := (info.type, 0, "", 0)
  while type.isForall do
    if !type.bindingInfo!.isInstImplicit && isEvidentProposition env type.bindingDomain! then
      hypotheses := appendTokens env binderCount 0 type.bindingDomain!.cleanupAnnotations hypotheses
        ++ s!" ?{binderCount + 1}"
      hypothesisCount := hypothesisCount + 1
    (type, binderCount) := (type.bindingBody!, binderCount + 1)
  let format (term : Expr) := appendTokens env binderCount 0 term ""
  let (left, right, sideType) := match type.eq?, type.iff? with
    | some (sideType, left, right), _ => (format left, format right, getImplicitToken env sideType)
    | _, some (left, right) => (format left, format right, "")
    | _, _ => (format (type.not?.getD type), "", "")
  return some <| .arr #[toString name, isSimp info.name, (hypothesisCount : Nat), hypotheses, left, right, sideType]

/-- Each imported module's name and constant count. Together they determine its rows. -/
def listModules (env : Environment) : Json :=
  toJson <| (env.header.moduleNames.zip env.header.moduleData).map fun (name, data) =>
    (toString name, data.constants.size)

/-- The rows of the module `name`. They depend on no other module's attributes. -/
def describeModule (env : Environment) (name : Name) : Json := Id.run do
  let some index := env.getModuleIdx? name | return .null
  let mut simpNames : NameSet := {}
  for entry in simpExtension.ext.getModuleEntries env index do
    if let .global (.thm simpTheorem) := entry then simpNames := simpNames.insert simpTheorem.origin.key
  let constants := env.header.moduleData[index.toNat]!.constants.filter (!isPrivateName ·.name)
  return .arr (constants.filterMap (describeTheorem? env simpNames.contains))

/-- The rows of the task's own file, private theorems included. -/
def describeLocalTheorems (env : Environment) : Json :=
  let simpTheorems := simpExtension.getState env
  .arr <| env.constants.map₂.toArray.filterMap fun (_, info) =>
    describeTheorem? env (simpTheorems.isLemma <| .decl ·) info

/-- The patterns of the target, and then of each hypothesis that is a proof. -/
def describeGoal (goal : MVarId) : MetaM Json := do
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let facts ← locals.filterM fun item => pure !item.binderInfo.isInstImplicit <&&> isProp item.type
  let terms ← (#[← goal.getType] ++ facts.map (·.type)).mapM instantiateMVars
  let env ← getEnv
  return toJson (terms.map (appendTokens env 0 0 · ""))

end Leanevo.TermPatterns
