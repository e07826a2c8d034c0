import Lean.Environment
import Lean.Data.Json
import Leanevo.Cache
/-!
Writes a theorem, and all it needs from outside the context, as the rows of `Decode.lean`.

This runs in the interpreter once for each subterm, so it passes its state explicitly and leaves the
hashing to compiled code.
-/
open Lean

namespace Leanevo.Encode

/-- The tables that most terms do not change. -/
structure Tables where
  /-- The constants that the judge has too. -/
  context : Kernel.Environment
  env : Environment
  levels : Std.HashMap Level Json := {}
  declarations : Std.HashMap Name Json := {}
  declarationCount : Nat := 0

structure State where
  rows : Array Json := #[]
  terms : Std.HashMap Expr Json
  tables : Tables

abbrev EncodeM := EStateM String State

def encodeName : Name → Array Json
  | .anonymous => #[]
  | .str parent part => (encodeName parent).push part
  | .num parent part => (encodeName parent).push part

partial def encodeLevel (level : Level) : EncodeM Json := do
  if let some index := lookupKey? (← get).tables.levels level then return index
  let row : Array Json ← match level with
    | .zero => pure #["zero"]
    | .succ a => pure #["succ", ← encodeLevel a]
    | .max a b => pure #["max", ← encodeLevel a, ← encodeLevel b]
    | .imax a b => pure #["imax", ← encodeLevel a, ← encodeLevel b]
    | .param name => pure #["param", .arr (encodeName name)]
    | .mvar _ => throw "the proof has an unknown universe"
  modifyGet fun ⟨rows, terms, tables⟩ =>
    let index : Json := tables.levels.size
    (index, ⟨rows.push (.arr row), terms, { tables with levels := insertKey tables.levels level index }⟩)

def encodeLevels (indexes : Array Json) : List Level → EncodeM Json
  | [] => return .arr indexes
  | level :: rest => do encodeLevels (indexes.push (← encodeLevel level)) rest

def addTermRow (term : Expr) (row : Array Json) : EncodeM Json :=
  modifyGet fun ⟨rows, terms, tables⟩ =>
    let index : Json := terms.size
    (index, ⟨rows.push (.arr row), insertKey terms term index, tables⟩)

mutual
/-- Returns the index of `term`, after adding the rows that it lacks. -/
partial def encodeTerm (term : Expr) : EncodeM Json := do
  if let some index := lookupKey? (← get).terms term then return index
  if let .app function argument := term then
    addTermRow term #[← encodeTerm function, ← encodeTerm argument]
  else encodeOtherTerm term

partial def encodeOtherTerm (term : Expr) : EncodeM Json := do
  match term with
  | .const name levels => addTermRow term (← encodeConstant name levels)
  | .mdata _ inner => encodeTerm inner
  | .lam _ type body _ => addTermRow term #["fun", ← encodeTerm type, ← encodeTerm body]
  | .forallE _ type body _ => addTermRow term #["all", ← encodeTerm type, ← encodeTerm body]
  | .letE _ type value body _ =>
    addTermRow term #["let", ← encodeTerm type, ← encodeTerm value, ← encodeTerm body]
  | .bvar index => addTermRow term #["var", index]
  | .sort level => addTermRow term #["sort", ← encodeLevel level]
  | .lit (.natVal number) => addTermRow term #["nat", number]
  | .lit (.strVal text) => addTermRow term #["text", text]
  | .proj type index value => addTermRow term #["field", .arr (encodeName type), index, ← encodeTerm value]
  | _ => throw "the proof has a hole"

partial def encodeConstant (name : Name) (levels : List Level) : EncodeM (Array Json) := do
  let levels ← encodeLevels #[] levels
  if ((← get).tables.context.find? name).isSome then return #["const", .arr (encodeName name), levels]
  if let some index := lookupKey? (← get).tables.declarations name then return #["own", index, levels]
  let index ← match (← get).tables.env.find? name with
    | some (.thmInfo info) => encodeDeclaration info.toConstantVal info.value .null
    | some (.defnInfo info) =>
      unless info.safety == .safe do throw s!"{name} is not a safe definition"
      let height := if info.hints matches .abbrev then 999999 else info.hints.getHeightEx.toNat
      encodeDeclaration info.toConstantVal info.value height
    | _ => throw s!"{name} is neither a theorem nor a plain definition"
  return #["own", index, levels]

/-- `height` is a definition's unfolding height, or `null` for a theorem. -/
partial def encodeDeclaration (head : ConstantVal) (value : Expr) (height : Json) : EncodeM Json := do
  let params := Json.arr (head.levelParams.toArray.map fun param => .arr (encodeName param))
  let row : Json := .arr #["declare", params, ← encodeTerm head.type, ← encodeTerm value, height]
  modifyGet fun ⟨rows, terms, tables⟩ =>
    let index : Json := tables.declarationCount
    let declarations := insertKey tables.declarations head.name index
    (index, ⟨rows.push row, terms, { tables with declarations, declarationCount := tables.declarationCount + 1 }⟩)
end

/-- Returns the rows, and the declarations that they hold. -/
def encodeProof (context env : Environment) (claim : TheoremVal) :
    Except String (Json × Std.HashMap Name Json) :=
  -- With maximal sharing, a lookup compares pointers instead of whole subterms.
  let (type, value) := ShareCommon.shareCommon' (claim.type, claim.value)
  let state : State := { terms := .emptyWithCapacity 512, tables := { context := context.toKernelEnv, env } }
  match encodeDeclaration { claim.toConstantVal with type } value .null state with
  | .ok _ state => .ok (.arr state.rows, state.tables.declarations)
  | .error message _ => .error message

end Leanevo.Encode
