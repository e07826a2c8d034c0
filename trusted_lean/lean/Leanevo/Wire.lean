import Lean.Data.Json
/-! The request loop that every program shares: one JSON object per line in each direction. -/
open Lean

namespace Leanevo

/-- Writes one line to the engine. -/
abbrev Send := List (String × Json) → IO Unit

def field (α : Type) [FromJson α] (request : Json) (key : String) : IO α :=
  IO.ofExcept (request.getObjValAs? α key)

/-- Runs `action`, which no check is charged for. The engine suspends the check's timeout meanwhile. -/
def whileLoading (send : Send) (action : IO α) : IO α := do
  send [("loading", true)]
  try action finally send [("loading", false)]

/-- Answers requests until input ends. Every line written repeats its request's `id`. -/
partial def serve (handleRequest : Send → Json → IO Json) : IO Unit := do
  let nullStream := IO.FS.Stream.ofBuffer (← IO.mkRef {})
  let input ← IO.setStdin nullStream
  let output ← IO.setStdout { nullStream with write := fun _ => pure (), putStr := fun _ => pure () }
  let rec loop : IO Unit := do
    let line ← input.getLine
    if line.isEmpty then return
    let request ← IO.ofExcept (Json.parse line)
    let send : Send := fun fields => do
      output.putStr ((Json.mkObj (("id", request.getObjValD "id") :: fields)).compress.push '\n')
      output.flush
    try send [("result", ← handleRequest send request)]
    catch error => send [("error", toString error)]
    loop
  loop

end Leanevo
