import Lean.Elab.PreDefinition.Structural.Eqns
import Lean.Elab.PreDefinition.WF.Eqns
import Lean.Compiler.InlineAttrs
/-!
Translates terms and definitions to an untyped lambda calculus in JSON, without types and proofs.
The engine interprets it to test statements (`core/agents/goal_evaluation/interpreter.py`).
-/
open Lean Meta

namespace Leanevo.Erasure

def mkCode (tag : String) (fields : Array Json := #[]) : Json := .arr (#[.str tag] ++ fields)

/-- The state lists the constants that the translated terms refer to. -/
abbrev EraseM := StateRefT (Array Name) MetaM

/-- A definition's value as it was written: recursive calls are direct. -/
def getSourceValue? (env : Environment) (name : Name) : Option Expr :=
  (Elab.Structural.eqnInfoExt.find? env name).map (·.value)
    <|> (Elab.WF.eqnInfoExt.find? env name).map (·.value)
    <|> (env.find? name).bind (·.value?)

mutual

/-- `term` may have loose bound variables, which become `local` nodes with the same index. -/
partial def eraseTerm (term : Expr) : EraseM Json := do
  match term with
  | .bvar index => return mkCode "local" #[index]
  | .sort .. | .forallE .. => return mkCode "erased"
  | .fvar .. | .mvar .. => return mkCode "unsupported"
  | .lit (.natVal value) => return mkCode "number" #[toString value]
  | .lit (.strVal _) => eraseTerm (← term.toCtorIfLit)
  | .mdata _ inner => eraseTerm inner
  | .proj _ index inner => return mkCode "project" #[index, ← eraseTerm inner]
  | .letE _ _ value body _ => return mkCode "let" #[← eraseTerm value, ← eraseTerm body]
  | .lam .. =>
    let mut (body, arity) := (term, 0)
    while body.isLambda do (body, arity) := (body.bindingBody!, arity + 1)
    return mkCode "lambda" #[(arity : Nat), ← eraseTerm body]
  | .const .. | .app .. =>
    let (function, arguments) := (term.getAppFn, term.getAppArgs)
    if function.isLambda then return ← eraseTerm (function.beta arguments)
    let .const name _ := function | eraseApplication (← eraseTerm function) arguments
    let env ← getEnv
    let info ← getConstInfo name
    if info matches .thmInfo _ || info.type.getForallBody.isSort then return mkCode "erased"
    if let .recInfo recursor := info then return ← eraseRecursor recursor arguments
    -- These do not evaluate all of their arguments.
    if isCasesOnLike env name || Compiler.hasMacroInlineAttribute env name then
      if let some value := info.value? then return ← eraseTerm (value.beta arguments)
    modify (·.push name)
    eraseApplication (mkCode "constant" #[toString name]) arguments

partial def eraseApplication (function : Json) (arguments : Array Expr) : EraseM Json := do
  if arguments.isEmpty then return function
  return mkCode "apply" #[function, .arr (← arguments.mapM eraseTerm)]

/-- A recursor is supported as case analysis only: no branch may use a recursive result. -/
partial def eraseRecursor (recursor : RecursorVal) (arguments : Array Expr) : EraseM Json := do
  let some major := arguments[recursor.getMajorIdx]? | return mkCode "unsupported"
  let branches ← recursor.rules.toArray.mapM fun rule => do
    let lifted := arguments.map (·.liftLooseBVars 0 rule.nfields)
    let fields := (Array.range rule.nfields).reverse.map Expr.bvar
    let body := (rule.rhs.beta (lifted.extract 0 recursor.getFirstIndexIdx ++ fields)).headBeta
    let isRecursive := (body.find? (·.isConstOf recursor.name)).isSome
    let code ← if isRecursive then pure (mkCode "unsupported")
      else eraseTerm (body.beta (lifted.extract (recursor.getMajorIdx + 1)))
    return Json.arr #[rule.nfields, code]
  return mkCode "cases" #[← eraseTerm major, .arr branches]

end

def eraseConstant (name : Name) : EraseM Json := do
  let info ← getConstInfo name
  if ← isProp info.type then return mkCode "erased"
  if let .ctorInfo constructor := info then
    let isData ← forallTelescope info.type fun binders _ =>
      (binders.extract constructor.numParams).mapM fun field => not <$> isProof field
    return mkCode "constructor" #[constructor.cidx, constructor.numParams, toJson isData]
  let some value := getSourceValue? (← getEnv) name | return mkCode "unsupported"
  eraseTerm value

def maxDefinitionCount := 300

/-- The definitions of the constants referred to so far, transitively, except those in `known`. -/
def eraseDefinitions (known : Array String) : EraseM Json := do
  let mut seen := Std.HashSet.ofArray known
  let mut definitions := #[]
  let mut index := 0
  while index < (← get).size && definitions.size < maxDefinitionCount do
    let name := (← get)[index]!
    index := index + 1
    unless seen.contains (toString name) do
      seen := seen.insert (toString name)
      definitions := definitions.push (toString name, ← eraseConstant name)
  return .mkObj definitions.toList

end Leanevo.Erasure
