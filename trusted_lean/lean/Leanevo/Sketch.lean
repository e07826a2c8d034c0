import Lean.Elab.Command
import Lean.Elab.SyntheticMVars
import Lean.Meta.Tactic.ExposeNames
import Lean.Util.CollectLevelParams
/-! Turns each `sorry` of an elaborated proof into a lemma that stands alone. -/
open Lean Elab Meta

namespace Leanevo.Sketch

/-- Ways to print a term, from the most readable to the most certain to be read back. -/
def printStyles : List (List Name) :=
  [[`pp.funBinderTypes], [`pp.funBinderTypes, `pp.numericTypes, `pp.coercions.types, `pp.proofs],
   [`pp.funBinderTypes, `pp.explicit, `pp.proofs], [`pp.all]]

/-- Binders as text, up to the first `let`, and the rest of the claim. -/
def formatSignature (locals : Array LocalDecl) (target : Expr) : MetaM (String × String) := do
  let binders := locals.takeWhile (!·.isLet)
  let formatted ← binders.mapM fun binder => do
    let text := s!"{binder.userName} : {(← ppExpr binder.type).pretty 10000}"
    return if (← isClass? binder.type).isSome then s!" [{text}]" else s!" ({text})"
  let rest ← mkForallFVars ((locals.extract binders.size).map (·.toExpr)) target
  return (String.join formatted.toList, (← ppExpr rest).pretty 10000)

def isRoundTrip (text : String) (claim : Expr) (levels : List Name) : MetaM Bool := do
  let .ok term := Parser.runParserCategory (← getEnv) `term text | return false
  try
    withLCtx {} #[] <| Term.TermElabM.run' (s := { levelNames := levels }) <| Term.withoutErrToSorry do
      let parsed ← instantiateMVars (← Term.withSynthesize (Term.elabType term))
      if parsed.hasMVar then return false
      isDefEq parsed claim
  catch _ => return false

def describeLemma (declaredUniverses : List Name) (target : Expr) : MetaM (List (String × Json)) := do
  let originalContext ← getLCtx
  let goal ← (← mkFreshExprSyntheticOpaqueMVar target).mvarId!.exposeNames
  goal.withContext do
    let locals := (← getLCtx).decls.toArray.filterMap (·.filter (!·.isImplementationDetail))
    let claim ← instantiateMVars (← mkForallFVars (locals.map (·.toExpr)) target)
    let levels := (collectLevelParams {} claim).params.toList
    let mut (binders, rest) := ("", "")
    for style in printStyles do
      (binders, rest) ← withOptions (style.foldl (·.setBool · true)) (formatSignature locals target)
      if ← isRoundTrip (if binders.isEmpty then rest else s!"∀{binders}, {rest}") claim levels then break
    return [("signature", s!"{binders} : {rest}"), ("proposition", ← isProp target),
      ("universes", toJson ((levels.filter (!declaredUniverses.contains ·)).map toString)),
      ("hidden", toJson ((locals.filter fun l => !originalContext.usesUserName l.userName).map (toString ·.userName))),
      ("arguments", toJson ((locals.filter (!·.isLet)).map (toString ·.userName)))]

/-- `declaredUniverses` are those of the context. Spans are byte offsets in the input. -/
partial def collectHoles (declaredUniverses : List Name) (context? : Option ContextInfo) : InfoTree → IO (List Json)
  | .context inner tree => collectHoles declaredUniverses (inner.mergeIntoOuter? context?) tree
  | .hole _ => return []
  | .node info children => do
    let visitChildren := List.flatten <$> children.toList.mapM (collectHoles declaredUniverses context?)
    let some context := context? | visitChildren
    let describeHole (node : Syntax) (tactic : Bool) (locals : LocalContext) (target : Expr) := do
      let .original _ start _ stop := node.getHeadInfo | return []
      let fields ← context.runMetaM locals (describeLemma declaredUniverses target)
      return [Json.mkObj (("span", toJson (start.byteIdx, stop.byteIdx)) :: ("tactic", tactic) :: fields)]
    match info with
    | .ofTacticInfo step =>
      let some goal := step.goalsBefore.head?.bind context.mctx.findDecl? | visitChildren
      if step.stx.isOfKind ``Parser.Tactic.tacticSorry then describeHole step.stx true goal.lctx goal.type
      else visitChildren
    | .ofTermInfo term =>
      let some target := term.expectedType? | visitChildren
      if term.stx.isOfKind ``Parser.Term.sorry then describeHole term.stx false term.lctx target else visitChildren
    | _ => visitChildren

end Leanevo.Sketch
