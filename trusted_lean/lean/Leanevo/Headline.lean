import Lean.CoreM
/-! Formats the first line of a message, by way of `MessageData`'s constructors. -/
open Lean

namespace Leanevo

/-- Formats a message only up to its first line break, which ends the walk as an exception.
The goals and terms that follow it usually cost more to print than the check did to run. -/
partial def formatFirstLine (naming : NamingContext) (context : Option MessageDataContext) (text : String) :
    MessageData → ExceptT String BaseIO String
  | .compose a b => do formatFirstLine naming context (← formatFirstLine naming context text a) b
  | .withContext context inner =>
    formatFirstLine naming (some { context with opts := maxHeartbeats.set context.opts 100 }) text inner
  | .withNamingContext naming inner => formatFirstLine naming context text inner
  | .nest _ inner | .group inner | .tagged _ inner => formatFirstLine naming context text inner
  | .ofLazy create _ => do
    let some inner := (← create (context.map (MessageData.mkPPContext naming))).get? MessageData
      | return text
    formatFirstLine naming context text inner
  | leaf => do
    let formatted := toString (← MessageData.formatAux naming context leaf)
    if formatted.startsWith "[Error pretty printing" then throw (text ++ "…")
    match formatted.splitOn "\n" with
    | line :: _ :: _ => throw (text ++ line)
    | _ => return text ++ formatted

def formatHeadline (data : MessageData) : BaseIO String := do
  match ← (formatFirstLine ⟨.anonymous, []⟩ none "" data).run with
  | .ok text | .error text => pure text

end Leanevo
