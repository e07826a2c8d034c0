import Lean.Parser.Command
import Leanevo.Cache
import Leanevo.SequentialTry
/-!
Reads a submission's syntax before any of it runs, and refuses what is not a proof.
Commands, attributes and options must be on a list; terms and tactics must not be.
-/
open Lean Parser

namespace Leanevo.Guard

def allowedCommands : List Name :=
  [``Command.declaration, ``Command.open, ``Command.in, ``Command.set_option, ``Command.mutual,
   ``Command.universe, ``Command.section, ``Command.namespace, ``Command.end, ``Command.variable,
   ``Command.include, ``Command.omit, ``Command.attribute, ``Command.moduleDoc, `lemma]

def allowedAttributes : List String :=
  ["simp", "grind", "grind?", "ext", "congr", "refl", "symm", "reducible", "irreducible",
   "semireducible", "implicit_reducible", "instance", "default_instance", "inline", "noinline",
   "expose", "elab_as_elim", "induction_eliminator", "cases_eliminator", "norm_cast"]

/-- Options by name, or by the namespace that holds them. -/
def allowedOptions : List Name :=
  [`maxHeartbeats, `maxRecDepth, `maxSynthPendingDepth, `synthInstance, `autoImplicit,
   `relaxedAutoImplicit, `exponentiation.threshold, `linter, `warn, `grind.warning,
   `tactic.hygienic, `pp.explicit, `pp.universes, `pp.funBinderTypes, `pp.numericTypes,
   `pp.coercions]

/-- Terms, tactics and parts of declarations that are refused, each with its reason. -/
def refusedKinds : Std.HashMap Name String := Id.run do
  let mut kinds := {}
  for (reason, names) in [
    ("axiom", [``Command.axiom]),
    ("unsafe", [``Command.unsafe, ``Command.partial, ``Term.unsafe]),
    ("native", [`Lean.Parser.Tactic.nativeDecide, `Lean.Parser.Tactic.bvDecide,
      `Lean.Parser.Tactic.bvTrace, `Lean.Parser.Tactic.bvCheck]),
    ("forbidden", [``Command.opaque, ``Command.inductive, `Lean.Parser.Command.coinductive,
      ``Command.classInductive, ``Command.structure, `Lean.Parser.Command.meta,
      `Lean.Parser.Command.derivingClass, `Lean.Parser.Tactic.runTac, `Lean.byElab,
      `Lean.includeStr, `Lean.Parser.Tactic.sleep, `Lean.Parser.Tactic.dbgTrace, ``Term.dbgTrace,
      `Lean.Parser.Term.idbg, `Lean.Parser.Term.doIdbg, `Lean.Parser.Tactic.firstPar,
      `Lean.Parser.Tactic.attemptAllPar, ``Term.quot, ``Term.dynamicQuot, ``Tactic.quot,
      ``Command.quot])] do
    for name in names do kinds := insertKey kinds name reason
  return kinds

structure Refusal where
  reason : String
  construct : String
  node : Syntax

/-- What the elaboration of an accepted submission requires. -/
structure Requirements where
  /-- It may recurse or declare local lemmas, so it must run as a whole command. -/
  command : Bool := false
  /-- The kernel must run in the worker: for `decide +kernel`, for an `example`, which the judge
  never sees, or under a limit that the submission sets. -/
  kernel : Bool := false
  /-- It may use `exact?`'s index of the library. -/
  applyIndex : Bool := false
  rewriteIndex : Bool := false
  suggestions : Bool := false
  /-- It has a `set_option`, which `capHeartbeats` must see. -/
  setsOption : Bool := false
  /-- Its keywords, which indicate the parts of Lean that it runs. -/
  keywords : List String := []

partial def firstToken? : Syntax → Option String
  | .atom _ token => token
  | .ident _ _ name _ => toString name
  | .node _ kind parts =>
    if kind == ``Command.docComment || kind == ``Term.attrKind then none
    else parts.findSome? firstToken?
  | .missing => none

/-- Tactics evaluate their settings as code, so only literals are allowed there. -/
partial def isLiteral : Syntax → Bool
  | .ident _ _ name _ => [`true, `false, `none, `some, .anonymous].contains name
  | .node _ kind parts =>
    [``Term.structInstLVal, ``Term.dotIdent].contains kind ||
    [nullKind, groupKind, choiceKind, numLitKind, strLitKind, hygieneInfoKind, ``Term.app,
     ``Term.paren, `Lean.Parser.Term.hygienicLParen, ``Term.structInst, ``Term.structInstFields,
     ``Term.structInstField, ``Term.structInstFieldDef, ``Term.optEllipsis, `«term{}», `«term_*_»,
     `«term_^_», `«term[_]»].contains kind && parts.all isLiteral
  | _ => true

def isSetOption (kind : Name) : Bool := kind matches .str _ "set_option"

def findRefusal? (commandKinds : SyntaxNodeKindSet) (node : Syntax) (kind : Name) : Option Refusal :=
  let token := fun (_ : Unit) => (firstToken? node).getD (toString kind)
  if let some reason := lookupKey? refusedKinds kind then some ⟨reason, token (), node⟩ else
  match kind with
  | .str _ "set_option" =>
    let option := node[1].getId
    if allowedOptions.any (·.isPrefixOf option) then none
    else some ⟨"forbidden", s!"set_option {option}", node⟩
  | .str _ "attrInstance" =>
    if allowedAttributes.contains (token ()) then none else some ⟨"forbidden", s!"@[{token ()}]", node⟩
  | .str _ "valConfigItem" =>
    if isLiteral node[3] then none
    else some ⟨"forbidden", s!"({node[1].getId} := …) with a computed value", node⟩
  | _ =>
    if commandKinds.contains kind && !allowedCommands.contains kind then some ⟨"forbidden", token (), node⟩
    else none

/-- Walks all of `node`. `selfNames` has the last part of the name of the task's theorem, and its
hidden name. -/
partial def checkSyntax (commandKinds : SyntaxNodeKindSet) (selfNames : List Name) (node : Syntax)
    (requirements : Requirements) : Except Refusal Requirements :=
  match node with
  | .node _ kind parts => do
    if kind != nullKind then
      if let some refusal := findRefusal? commandKinds node kind then throw refusal
      if kind == `Lean.Parser.Tactic.decide && (node[1].find? (·.getId == `native)).isSome then
        throw ⟨"native", "decide +native", node⟩
    let requirements := if isSetOption kind then { requirements with setsOption := true } else requirements
    parts.foldlM (fun requirements part => checkSyntax commandKinds selfNames part requirements) requirements
  | .atom _ token =>
    if !isTrySequential && (token == "try?" || token == "∎") then throw ⟨"forbidden", token, node⟩ else
    pure <|
    let requirements := if token.front.isAlpha then { requirements with keywords := token :: requirements.keywords } else requirements
    match token with
    | "example" => { requirements with kernel := true }
    | "where" | "rec" | "termination_by" | "termination_by?" | "decreasing_by" | "partial_fixpoint" =>
      { requirements with command := true }
    | "exact?" | "exact?%" | "apply?" => { requirements with applyIndex := true }
    | "rw?" => { requirements with rewriteIndex := true }
    | "try?" | "∎" => { requirements with applyIndex := true, suggestions := true }
    | "suggestions" => { requirements with suggestions := true }
    | _ => requirements
  | .ident _ _ name _ => pure <|
    if name.components.any selfNames.contains then { requirements with command := true }
    else if name == `kernel || name == `maxRecDepth || name == `maxHeartbeats then { requirements with kernel := true }
    else if name == `suggestions then { requirements with suggestions := true }
    else requirements
  | .missing => pure requirements

/-- Lowers every `set_option maxHeartbeats` in `node` to at most `limit`; 0 means no limit. -/
def capHeartbeats (requirements : Requirements) (limit : Nat) (node : Syntax) : Syntax :=
  if !requirements.setsOption then node else node.rewriteBottomUp fun part =>
    if isSetOption part.getKind && part[1].getId == `maxHeartbeats
        && (part[3].toNat == 0 || part[3].toNat > limit) then
      part.setArg 3 (Syntax.mkNumLit (toString limit))
    else part

end Leanevo.Guard
