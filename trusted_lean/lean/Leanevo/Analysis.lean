import Leanevo.Counterexample
import Leanevo.TermPatterns
import Leanevo.Wire
/-!
Facts about a goal that proof search needs. None chooses a strategy, and no request holds text to
elaborate.
-/
open Lean Meta

namespace Leanevo.Analysis

def getAccessibleName? (term : Expr) : MetaM (Option String) := do
  let .fvar id := term | return none
  let name ← id.getUserName
  let isVisible := ((← getLCtx).findFromUserName? name).any (·.fvarId == id)
  return if isVisible && !name.hasMacroScopes then toString name else none

/-- The saturated calls of recursive definitions in `terms`, with the variable that each recurses on. -/
def listRecursiveCalls (terms : Array Expr) : MetaM (Array Json) := do
  let env ← getEnv
  let calls ← IO.mkRef (#[] : Array Expr)
  for term in terms do
    term.forEachWhere (·.isApp) fun call => do
      let .const name _ := call.getAppFn | return
      if !call.hasLooseBVars && (← isRecursiveDefinition name) && !(← inferType call).isForall then
        calls.modify fun found => if found.contains call then found else found.push call
  (← calls.get).mapM fun call => do
    let name := call.getAppFn.constName!
    let argument? := (Elab.Structural.eqnInfoExt.find? env name).bind (call.getAppArgs[·.recArgPos]?)
    let parameters := (← getFunInfoNArgs call.getAppFn call.getAppNumArgs).paramInfo
    let explicit := (call.getAppArgs.zip parameters).filter (·.2.isExplicit)
    return .mkObj [("text", ← GoalModel.formatTerm call), ("function", toString (← unresolveNameGlobal name)),
      ("is_local", !env.isImportedConst name), ("is_structural", argument?.isSome),
      ("has_only_variables", explicit.all (·.1.isFVar)),
      ("recursion_variable", toJson (← argument?.bindM getAccessibleName?))]

/-- Each local of a recursive inductive type, with its indices and the variables to generalize. -/
def listInductionTargets (locals : Array LocalDecl) : MetaM (Array Json) := do
  let variables ← locals.filterM fun item => do
    return !(← isProp item.type) && !item.type.getForallBody.isSort && (← isClass? item.type).isNone
  locals.filterMapM fun item => do
    let some name ← getAccessibleName? item.toExpr | return none
    let type ← whnfR (← instantiateMVars item.type)
    let some (.inductInfo info) := type.getAppFn.constName?.bind (← getEnv).find? | return none
    unless info.isRec do return none
    let others ← variables.filterM fun other => do
      return other.fvarId != item.fvarId && !type.containsFVar other.fvarId
        && !(← localDeclDependsOn other item.fvarId)
    let indices := (type.getAppArgs.extract info.numParams).filter (!·.isFVar)
    return some <| .mkObj [("name", name), ("type", toString info.name), ("is_proof", ← isProp type),
      ("compound_indices", toJson (← indices.mapM GoalModel.formatTerm)),
      ("generalizable", toJson (← others.filterMapM (getAccessibleName? ·.toExpr)))]

/-- The context's own functions and predicates that `terms` use, directly or through one another. -/
def listReachableDefinitions (terms : Array Expr) : MetaM (Array String) := do
  let env ← getEnv
  let mut pending := terms.flatMap (·.getUsedConstants)
  let mut found := #[]
  let mut index := 0
  while index < pending.size do
    let name := pending[index]!
    index := index + 1
    if env.isImportedConst name || found.contains name then continue
    let some (.defnInfo info) := env.find? name | continue
    let result := info.type.getForallBody
    unless (privateToUserName name).isInternalDetail || isAuxRecursor env name || env.isProjectionFn name
        || (result.isSort && !result.isProp) || (← isInstance name) do
      found := found.push name
      pending := pending ++ ((Erasure.getSourceValue? env name).map (·.getUsedConstants)).getD #[]
  found.mapM fun name => toString <$> unresolveNameGlobal name

def describeRecursion (goal : MVarId) : MetaM Json := do
  let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
  let facts ← locals.filterM (isProp ·.type)
  let terms ← (#[← goal.getType] ++ facts.map (·.type)).mapM instantiateMVars
  return .mkObj [("calls", .arr (← listRecursiveCalls terms)), ("targets", .arr (← listInductionTargets locals)),
    ("definitions", toJson (← listReachableDefinitions terms))]

/-- The answer to `request`, or `null` if the analysis fails or exceeds the heartbeat limit. -/
def answer (request : Json) (goal : MVarId) : MetaM Json := goal.withContext do
  let analyze : MetaM Json := do
    match ← field String request "analysis" with
    | "model" => GoalModel.exportGoal (← field (Array String) request "known") goal
    | "recursion" => describeRecursion goal
    | "counterexample" => toJson <$> Counterexample.confirmCounterexample (← field (List Json) request "values") goal
    | "goal_patterns" => TermPatterns.describeGoal goal
    | "local_patterns" => return TermPatterns.describeLocalTheorems (← getEnv)
    | "modules" => return TermPatterns.listModules (← getEnv)
    | "module_patterns" => return TermPatterns.describeModule (← getEnv) (← field String request "module").toName
    | other => throwError "unknown analysis {other}"
  tryCatchRuntimeEx analyze fun _ => pure .null

end Leanevo.Analysis
