import Lean.Util.CollectAxioms
import Leanevo.Context
/-! Checks a library file in full and lists its theorems, up to the first command that fails.
A theorem is `checked` if all before it are sound, so that their proofs can be skipped. -/
open Lean Elab

namespace Leanevo.Miner

def encodeOffset (position : Option String.Pos.Raw) : Json := (position.map (·.byteIdx)).getD 0

/-- A statement with its constants named only by their last part, and without implicit arguments
or binder types. The `List`, `Array` and `Vector` forms of one fact get one shape. -/
partial def formatShape (term : Expr) : MetaM String := do
  if term.isForall then
    return ← Meta.forallTelescope term fun binders body => do
      let types ← binders.mapM Meta.inferType
      let facts ← types.filterM fun type => do return (← Meta.isProp type) && (← Meta.isClass? type).isNone
      return " → ".intercalate (← (facts.push body).toList.mapM formatShape)
  if term.isLambda then return ← Meta.lambdaTelescope term fun _ body => formatShape body
  if ← Meta.isProof term then return "_"
  let function := term.getAppFn
  let head := match function with
    | .const (.str _ last) _ => last
    | .lit (.natVal number) => toString number
    | _ => "_"
  let info ← Meta.getFunInfoNArgs function term.getAppNumArgs
  let explicitArguments := (term.getAppArgs.zip info.paramInfo).filter (·.2.isExplicit)
  return s!"({" ".intercalate (head :: (← explicitArguments.toList.mapM (formatShape ·.1)))})"

/-- Sets `isUnsound` if the theorem rests on `sorry`, or on an axiom that is not standard. -/
def describeTheorem (source : Source) (isUnsound : IO.Ref Bool) (before after : Frame) : IO (Option Json) := do
  let some node := theorem? after.command | return none
  let declared ← getDeclaredTheorem source.input after.command before.state after.state
  let result ← IO.mkRef none
  let state ← runCommand source.input after.state after.command <| Command.liftTermElabM do
    let standard := (← collectAxioms declared.name).all [``propext, ``Classical.choice, ``Quot.sound].contains
    unless standard do isUnsound.set true
    unless !standard || isPrivateName declared.name || Linter.isDeprecated (← getEnv) declared.name do
      result.set <| some <| Json.mkObj [("name", toString declared.name),
        ("start", before.parser.pos.byteIdx), ("statement", encodeOffset node.getPos?),
        ("statement_end", encodeOffset node[2].getTailPos?), ("proof", encodeOffset node[3].getPos?),
        ("end", encodeOffset node[3].getTailPos?), ("shape", ← formatShape declared.type)]
  throwOnError "the file" state.messages
  result.get

partial def mineTheorems (source : Source) (isUnsound : IO.Ref Bool) (frame : Frame) (theorems : Array Json) :
    IO Json := do
  let stop (reason : String) := Json.mkObj [("theorems", .arr theorems), ("stopped", reason)]
  if source.input.atEnd frame.parser.pos then return stop ""
  let checked := !(← isUnsound.get)
  match ← (do let next ← source.elabNextCommand frame; return (next, ← describeTheorem source isUnsound frame next)).toBaseIO with
  | .ok (next, entry) =>
    if theorem? next.command |>.isNone then
      if (next.command.find? isSorry).isSome then isUnsound.set true
    mineTheorems source isUnsound next (theorems ++ (entry.map (·.setObjVal! "checked" checked)).toArray)
  | .error reason =>
    -- The engine retries a file that the sandbox stopped, with child processes allowed.
    if (toString reason).contains "not permitted" then throw reason
    return stop (toString reason)

end Leanevo.Miner

open Leanevo in
def main : IO Unit := do
  let loader ← Loader.new {}
  serve fun send request => whileLoading send <| withTaskErrors do
    let .str text := request.getObjValD "text" | throw (.userError "unknown source")
    let source ← loader.openSource text (skipProofs := false)
    let [start] ← source.frames.get | throw (.userError "the source has no start")
    Miner.mineTheorems source (← IO.mkRef false) start #[]
