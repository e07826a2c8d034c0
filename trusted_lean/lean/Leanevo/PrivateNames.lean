/-! Access to Lean's private definitions. Only a module that has a fallback may use it. -/
open Lean

namespace Leanevo

/-- A name that is private to a module of Lean itself. -/
macro:max "private%" module:ident name:ident : term =>
  return mkIdent (.num (`_private ++ module.getId.eraseMacroScopes) 0 ++ name.getId.eraseMacroScopes)

end Leanevo
