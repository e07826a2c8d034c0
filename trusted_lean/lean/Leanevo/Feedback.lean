import Lean.Meta.Eqns
import Lean.Meta.Instances
import Lean.Meta.Tactic.Simp.Attr
import Lean.Meta.Tactic.Util
import Lean.OriginalConstKind
import Lean.PrettyPrinter
import Leanevo.Headline
/-! Turns Lean's messages, goals and constants into JSON for agents. -/
open Lean Meta

namespace Leanevo.Feedback

def formatMessage (fullMessages : Bool) (message : Message) : BaseIO Json := do
  let text ← if fullMessages then message.data.toString else formatHeadline message.data
  let stop := message.endPos.getD message.pos
  return .mkObj [("severity", toString message.severity), ("tag", toString message.data.kind),
    ("text", String.ofList (text.toList.take (if fullMessages then 8000 else 300))),
    ("span", toJson [message.pos.line, message.pos.column, stop.line, stop.column])]

/-- The first error's headline or, if `fullMessages`, the first 20 messages in full. -/
def formatMessages (fullMessages : Bool) (log : MessageLog) : BaseIO Json := do
  let (errors, others) := log.toList.partition (·.severity == .error)
  let selected := if fullMessages then (errors ++ others).take 20 else errors.take 1
  return toJson (← selected.mapM (formatMessage fullMessages))

def formatTerm (term : Expr) : MetaM Json := return toString (← ppExpr term)

/-- A name as it must be written here. -/
def formatLocalName (name : Name) : MetaM Json := return toString (← unresolveNameGlobal name)

def formatHeadConstant (type : Expr) : Json := toString (type.getAppFn.constName?.getD .anonymous)

/-- For an imported definition whose body is hidden: a theorem of its module that rewrites each of
its applications to a term without it. -/
def findDefiningEquation (env : Environment) (name : Name) : Option Name := do
  let module ← env.header.moduleData[(← env.getModuleIdxFor? name).toNat]?
  module.constants.findSome? fun constant => do
    let (_, left, right) ← constant.type.getForallBody.eq?
    guard (left.isAppOf name && left.getAppArgs.all (·.isBVar) && !right.getUsedConstants.contains name)
    guard (!constant.name.isInternalDetail)
    return constant.name

/-- Definitions that a proof might unfold: not instances, types, notation classes or matchers, nor
those that tactics unfold anyway. One whose body is hidden is represented by its defining equation. -/
def listDefinitions (terms : Array Expr) : MetaM (Array Json) := do
  let env ← getEnv
  let mut entries := #[]
  for name in (terms.flatMap Expr.getUsedConstants).toList.eraseDups do
    if env.header.isModule && (env.find? name).any (·.isAxiom) then
      if let some equation := findDefiningEquation env name then
        entries := entries.push <| .mkObj [("name", ← formatLocalName equation), ("recursive", false), ("local", false)]
    if let some (.defnInfo definition) := env.find? name then
      let result := definition.type.getForallBody
      unless (← isReducible name) || result.isSort && !result.isProp
          || (!result.isProp && (← isClass? definition.type).isSome) || (privateToUserName name).isInternalDetail || env.isProjectionFn name
          || isAuxRecursor env name || (← isInstance name) || [``Not, ``Ne].contains name do
        entries := entries.push <| .mkObj [("name", ← formatLocalName name),
          ("recursive", ← isRecursiveDefinition name), ("local", !env.isImportedConst name)]
  return entries

def describeHypothesis (declaration : LocalDecl) : MetaM Json := do
  let type ← instantiateMVars declaration.type
  let sort ← if declaration.binderInfo.isInstImplicit || (← isClass? type).isSome then pure "instance"
    else if ← isProp type then pure "proof"
    else if type.getForallBody.isSort && !type.getForallBody.isProp then pure "type"
    else if type.isForall then pure "function" else pure "value"
  let inductive? := (← getEnv).find? ((← whnfR type).getAppFn.constName?.getD .anonymous)
  let (constructors, recursive) := match inductive? with
    | some (.inductInfo info) => (info.ctors.length, info.isRec)
    | _ => (0, false)
  return .mkObj [("name", toString declaration.userName.eraseMacroScopes), ("sort", sort),
    ("accessible", !declaration.userName.hasMacroScopes), ("type", ← formatTerm type),
    ("head", formatHeadConstant type), ("constructors", constructors), ("recursive", recursive)]

def describeGoal (id : MVarId) : MetaM Json := id.withContext do
  let target := (← instantiateMVars (← id.getType)).consumeMData
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let facts ← (← locals.filterM (isProp ·.type)).mapM (instantiateMVars ·.type)
  let terms := #[target] ++ facts
  return .mkObj [("target", ← formatTerm target), ("head", if target.isForall then "forall" else formatHeadConstant target),
    ("hypotheses", toJson (← locals.mapM describeHypothesis)), ("definitions", toJson (← listDefinitions terms)),
    ("constants", toJson ((terms.flatMap Expr.getUsedConstants).toList.eraseDups.map toString))]

/-- A constant's signature and, unless it is a proof, its definition. -/
def describeConstant (text : String) : MetaM Json := do
  let some (name, _) := (← resolveGlobalName text.toName).find? (·.2.isEmpty) | return .null
  let info ← getConstInfo name
  let body ← match info with
    | .defnInfo definition => if ← isProp info.type then pure .null else formatTerm definition.value
    | _ => pure .null
  return .mkObj [("name", ← formatLocalName name), ("type", ← formatTerm info.type), ("body", body)]

/-- Each usable theorem among `constants`, the constants in its statement, and whether `simp` has it. -/
def listTheorems (env : Environment) (constants : Array ConstantInfo) : Json :=
  let simp := simpExtension.getState env
  .arr <| constants.filterMap fun info =>
    -- A `module` file imports theorems as axioms.
    let isTheorem := info matches .thmInfo _ || info.isAxiom && wasOriginallyTheorem env info.name
    if !isTheorem || info.name.isInternalDetail || info.name.getRoot == `Lean
        || isReservedName env info.name then none
    else some <| .arr #[toString info.name, toJson (info.type.getUsedConstants.map toString),
      simp.isLemma (.decl info.name)]

/-- The first word of each tactic, and whether that word is a whole tactic. -/
def listTactics (env : Environment) : Json :=
  let table := ((Parser.parserExtension.getState env).categories.find? `tactic).map (·.tables.leadingTable)
  .mkObj <| (table.map (·.keys)).getD [] |>.map fun key =>
    let word := key.toString (escape := false)
    (word, (Parser.runParserCategory env `tactic word).toBool)

/-- The submission's own theorems that `proof` rests on, each with the length of the longest chain
of them that it ends. Lean's auxiliary lemmas are looked through. -/
partial def measureLemmaDepth (context env : Environment) (claim proof : Expr) : StateM (NameMap (Bool × Nat)) Nat :=
  proof.getUsedConstants.foldlM (init := 0) fun maxDepth name => do
    if context.contains name then return maxDepth
    if let some (_, depth) := (← get).find? name then return max maxDepth depth
    let some info := env.find? name | return maxDepth
    let isHelperLemma := info matches .thmInfo _ && !(privateToUserName name).isInternalDetail
      && !isReservedName env name && info.type != claim
    let depth := isHelperLemma.toNat + (← measureLemmaDepth context env claim ((info.value? true).getD default))
    modify (·.insert name (isHelperLemma, depth))
    return max maxDepth depth

end Leanevo.Feedback
