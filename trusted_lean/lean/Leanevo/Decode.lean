import Lean.Declaration
import Lean.Data.Json
/-!
Reads an exported proof. The input is untrusted.

An export is an array of rows. A row adds one universe level, term or declaration, and can point
only to earlier rows. There is no way to write a free variable, a metavariable, an axiom, an
inductive type or anything unsafe. Declarations have no names: the reader numbers them, so none
can shadow a constant of the context. `Encode.lean` is the writer.
-/
open Lean

namespace Leanevo.Decode

structure Proof where
  /-- In the order in which to check them. The last claims the task's statement. -/
  declarations : Array Declaration
  /-- Every constant of the context that is named. -/
  contextConstants : Array Name

def mkSubmissionName (index : Nat) : Name := .num `_submission index

@[inline] def getEntry (table : Array α) (index : Json) : Except String α := do
  let some entry := table[← index.getNat?]? | throw "a row points to one that is not before it"
  return entry

def decodeBoundedNat (number : Json) : Except String Nat := do
  let value ← number.getNat?
  if value < 1000000 then return value else throw "a number is too large"

def decodeNameParts (parent : Name) : List Json → Except String Name
  | [] => return parent
  | .str part :: rest => decodeNameParts (.str parent part) rest
  | part :: rest => do decodeNameParts (.num parent (← part.getNat?)) rest

def decodeName : Json → Except String Name
  | .arr parts => decodeNameParts .anonymous parts.toList
  | _ => throw "a name is not an array"

@[specialize] def decodeList (decodeEntry : Json → Except String α) : Json → Except String (List α)
  | .arr entries => entries.toList.mapM decodeEntry
  | _ => throw "a list is not an array"

def decodeLevel (levels : Array Level) : List Json → Except String Level
  | [.str "zero"] => return .zero
  | [.str "succ", a] => return .succ (← getEntry levels a)
  | [.str "max", a, b] => return .max (← getEntry levels a) (← getEntry levels b)
  | [.str "imax", a, b] => return .imax (← getEntry levels a) (← getEntry levels b)
  | [.str "param", name] => return .param (← decodeName name)
  | _ => throw "a row is of no known kind"

def decodeTerm? (levels : Array Level) (terms : Array Expr) : List Json → Except String (Option Expr)
  | [.str "fun", type, body] => return Expr.lam `x (← getEntry terms type) (← getEntry terms body) .default
  | [.str "nat", number] => return Expr.lit (.natVal (← number.getNat?))
  | [.str "var", index] => return Expr.bvar (← decodeBoundedNat index)
  | [.str "all", type, body] => return Expr.forallE `x (← getEntry terms type) (← getEntry terms body) .default
  | [.str "let", type, value, body] =>
    return Expr.letE `x (← getEntry terms type) (← getEntry terms value) (← getEntry terms body) false
  | [.str "sort", level] => return Expr.sort (← getEntry levels level)
  | [.str "own", index, arguments] =>
    return Expr.const (mkSubmissionName (← decodeBoundedNat index)) (← decodeList (getEntry levels) arguments)
  | [.str "text", text] => return Expr.lit (.strVal (← text.getStr?))
  | [.str "field", type, index, value] =>
    return Expr.proj (← decodeName type) (← decodeBoundedNat index) (← getEntry terms value)
  | _ => return none

def decodeDeclaration (terms : Array Expr) (index : Nat) (params type value height : Json) :
    Except String Declaration := do
  let levelParams ← decodeList decodeName params
  let (type, value) := (← getEntry terms type, ← getEntry terms value)
  if type.hasLooseBVars || value.hasLooseBVars then throw "a variable has no binder"
  let name := mkSubmissionName index
  if height.isNull then return .thmDecl { name, levelParams, type, value }
  let hints := .regular (← decodeBoundedNat height).toUInt32
  return .defnDecl { name, levelParams, type, value, hints, safety := .safe }

/-- The tables are separate arguments, since the interpreter runs this for every row. -/
def decodeRows (findConstant? : Name → Option ConstantInfo) (levels : Array Level) (terms : Array Expr)
    (declarations : Array Declaration) (constants : Array Name) : List Json → Except String Proof
  | [] => return { declarations, contextConstants := constants }
  | .arr cells :: rest => do
    match cells.toList with
    | [function@(.num _), argument] =>
      let term := .app (← getEntry terms function) (← getEntry terms argument)
      decodeRows findConstant? levels (terms.push term) declarations constants rest
    | [.str "const", name, arguments] =>
      let name ← decodeName name
      let some constant := findConstant? name | throw s!"{name} is not in the context"
      -- The context's own copy of the name lets the kernel compare it by pointer.
      let name := constant.name
      let term := .const name (← decodeList (getEntry levels) arguments)
      decodeRows findConstant? levels (terms.push term) declarations (constants.push name) rest
    | [.str "declare", params, type, value, height] =>
      let declaration ← decodeDeclaration terms declarations.size params type value height
      decodeRows findConstant? levels terms (declarations.push declaration) constants rest
    | cells =>
      match ← decodeTerm? levels terms cells with
      | some term => decodeRows findConstant? levels (terms.push term) declarations constants rest
      | none => decodeRows findConstant? (levels.push (← decodeLevel levels cells)) terms declarations constants rest
  | _ => throw "a row is not an array"

/-- `findConstant?` looks a name up in the context. -/
def decodeProof (findConstant? : Name → Option ConstantInfo) (rows : Json) : Except String Proof := do
  decodeRows findConstant? #[] #[] #[] #[] (← rows.getArr?).toList

end Leanevo.Decode
