import Lean.Data.Json
import Lean.Parser.Module
/-!
Delimits a command that does not parse, usually because its notation is in an import that is not
installed. Lean's tokenizer still tells code from comments and literals, and Lean's parser still
delimits each signature that it can read.
-/
open Lean Parser

namespace Leanevo.Reader

/-- One command, or the part of one before an `in`. All positions are byte offsets. -/
structure Segment where
  /-- The first token after the doc comment, attributes and modifiers. -/
  keyword : String
  start : Nat
  /-- The end of the last token. For a prefix, that token is the `in`. -/
  stop : Nat
  /-- Equal to `start` if there is no doc comment. -/
  documentationStop : Nat
  keywordStop : Nat
  /-- The position of the value's `:=`, `where` or first `|`, or `stop` if there is none. -/
  valueStart : Nat
  visibility : String := ""
  /-- The position of the last `sorry`, `admit` or `stop`. -/
  lastHole : Option Nat := none
  isPrefix : Bool := false
  /-- The parser's message, if the segment was delimited by tokens. -/
  error : String := ""
  deriving ToJson

structure Token where
  text : String
  start : Nat
  stop : Nat
  /-- Where the next token starts. -/
  next : Nat
  position : Position
  /-- A keyword or symbol, as opposed to an identifier or a literal. -/
  isAtom : Bool
  startsLine : Bool
  /-- It is, or is followed by, a comment that never ends. -/
  hasOpenComment : Bool
  deriving Inhabited

structure Scanner where
  input : InputContext
  context : ParserModuleContext

def Scanner.runParser (scanner : Scanner) (parser : ParserFn) (offset : Nat) : ParserState :=
  parser.run scanner.input scanner.context (getTokenTable scanner.context.env)
    { cache := initCacheForInput scanner.input.inputString, pos := ⟨offset⟩ }

def Scanner.isAtEnd (scanner : Scanner) (offset : Nat) : Bool := scanner.input.atEnd ⟨offset⟩

/-- Reads the token at `start`. A doc comment is one token, and so is an unknown character. -/
def Scanner.readToken (scanner : Scanner) (start : Nat) (previousLine : Nat) : Token :=
  let state := scanner.runParser (tokenFn []) start
  let node := if state.stxStack.isEmpty then .missing else state.stxStack.back
  let (text, stop, state) := match node.getTailPos? with
    | some stop =>
      if node.isToken "/--" || node.isToken "/-!" then
        let body := scanner.runParser (finishCommentBlock true 1) stop.byteIdx
        let after := if body.hasError then body else scanner.runParser whitespace body.pos.byteIdx
        (node.getAtomVal, body.pos.byteIdx, after)
      else (scanner.input.extract ⟨start⟩ stop, stop.byteIdx, state)
    | none =>
      let character := scanner.input.get ⟨start⟩
      let stop := start + character.utf8Size
      (character.toString, stop, scanner.runParser whitespace stop)
  let position := scanner.input.fileMap.toPosition ⟨start⟩
  { text, start, stop, position, next := max stop state.pos.byteIdx, isAtom := node.isAtom,
    startsLine := position.line != previousLine,
    hasOpenComment := state.hasError && scanner.isAtEnd state.pos.byteIdx }

/-- How many more brackets the token opens than it closes. -/
def Token.getDepthChange (token : Token) : Int :=
  if !token.isAtom then 0 else
  token.text.foldl (init := 0) fun depth character =>
    match character with
    | '(' | '[' | '{' | '⟨' | '⦃' => depth + 1
    | ')' | ']' | '}' | '⟩' | '⦄' => depth - 1
    | _ => depth

def declarationKeywords := ["theorem", "lemma", "example", "def", "abbrev", "instance"]
def modifierKeywords :=
  ["private", "public", "protected", "meta", "noncomputable", "unsafe", "partial", "nonrec"]
/-- Commands of Mathlib and Batteries, which are identifiers without those imports. -/
def libraryKeywords := ["lemma", "irreducible_def", "alias", "notation3"]

def Scanner.startsCommand (scanner : Scanner) (token : Token) : Bool :=
  let category := (parserExtension.getState scanner.context.env).categories.find? `command
  let isLeading := category.any (·.tables.leadingTable.contains (.mkSimple token.text))
  token.isAtom && isLeading && token.text != "$" || libraryKeywords.contains token.text

/-- Whether the line of `token` has an `in` that is followed by a term or a tactic. -/
partial def Scanner.scopesTerm (scanner : Scanner) (token : Token) : Bool :=
  if scanner.isAtEnd token.next then false else
  let next := scanner.readToken token.next token.position.line
  if token.text == "in" then !scanner.startsCommand next
  else !next.startsLine && scanner.scopesTerm next

/-- Whether `token` is the first of the command that follows the one introduced by `keyword`. -/
def Scanner.endsSegment (scanner : Scanner) (keyword previous token : Token) (column : Nat) : Bool :=
  if !token.startsLine then
    token.text == "theorem" || token.text == "example"
      || previous.text == "in" && !declarationKeywords.contains keyword.text
        && scanner.startsCommand token
  else if token.text == "open" || token.text == "set_option" then  -- Also terms and tactics.
    previous.text == "in" && !declarationKeywords.contains keyword.text
      || token.position.column ≤ column && !scanner.scopesTerm token
  else scanner.startsCommand token

/-- Returns the tokens of the command at `start`, and the index of its keyword. -/
def Scanner.readSegmentTokens (scanner : Scanner) (start : Nat) : Array Token × Nat := Id.run do
  let mut previous := scanner.readToken start 0
  let mut tokens := #[previous]
  let column := previous.position.column
  let mut attributeDepth := if previous.text == "@[" then 1 else (0 : Int)
  let mut isInHead := attributeDepth > 0 || previous.text == "/--" || modifierKeywords.contains previous.text
  let mut keywordIndex := 0
  while !scanner.isAtEnd previous.next do
    let token := scanner.readToken previous.next previous.position.line
    if !isInHead then
      if scanner.endsSegment tokens[keywordIndex]! previous token column then break
    else if attributeDepth > 0 && token.text != "theorem" || token.text == "@[" then
      attributeDepth := attributeDepth + token.getDepthChange
    else if !modifierKeywords.contains token.text then
      isInHead := false
      keywordIndex := tokens.size
    tokens := tokens.push token
    previous := token
  return (tokens, keywordIndex)

/-- Whether the `|` at `index` starts an alternative. The bar of `|x|` has no space after it. -/
def startsAlternative (tokens : Array Token) (index : Nat) : Bool :=
  let bar := tokens[index]!
  bar.stop < bar.next && (bar.startsLine || tokens[index - 1]!.stop < bar.start)
    && (tokens.extract index (index + 40)).any fun token =>
      token.text == "=>" && token.position.line == bar.position.line

/-- Finds the value among the tokens from `first` on: the first `:=`, `where` or alternative that is
outside brackets, and belongs to no `let`, `have`, `match`, `fun` or `do` of the signature. -/
def findValueByTokens (tokens : Array Token) (first : Nat) : Option Nat := Id.run do
  let mut depth : Int := 0
  let mut openBindings := 0
  let mut hasAlternatives := false
  let mut isInDo := false
  for index in [first:tokens.size] do
    let token := tokens[index]!
    depth := depth + token.getDepthChange
    if depth > 0 then continue
    match token.text with
    | "let" | "have" | "letI" | "haveI" | "let_fun" => openBindings := openBindings + 1
    | "match" => hasAlternatives := true
    | "fun" => hasAlternatives := hasAlternatives || tokens[index + 1]?.any (·.text == "|")
    | "do" => isInDo := true
    | "←" | "<-" => openBindings := openBindings - 1
    | "where" => return token.start
    | "|" =>
      if (openBindings > 0 || !hasAlternatives) && startsAlternative tokens index then
        if openBindings == 0 then return token.start
        -- The equations of a `let`, unless they are those of a `match` in its type.
        if tokens[index - 1]!.text != "with" then openBindings := openBindings - 1
        hasAlternatives := true
    | ":=" =>
      let isReassignment := isInDo && !tokens[index + 1]?.any (["by", "sorry"].contains ·.text)
        && (tokens[index - 1]!.startsLine
          || [";", "do", "then", "else", "=>"].contains tokens[index - 2]!.text)
      if openBindings > 0 then openBindings := openBindings - 1
      else if !isReassignment then return token.start
    | _ => pure ()
  return none

/-- Finds the value with the parser, which succeeds if only the value has unknown syntax. -/
def Scanner.findValueByParser (scanner : Scanner) (tokens : Array Token) (keywordIndex : Nat) :
    Option Nat := do
  let keyword := tokens[keywordIndex]!
  let signature := if keyword.text == "example" then Command.optDeclSig
    else optional Command.declId >> Command.optDeclSig
  let state := scanner.runParser signature.fn keyword.next
  guard state.allErrors.isEmpty
  let token ← tokens.find? (·.start == state.pos.byteIdx)
  guard (token.text == ":=" || token.text == "where")
  return token.start

def canStartTactic (tokens : Array Token) (index : Nat) : Bool :=
  (tokens[index]!.startsLine || ["by", ";", "<;>", "·", "=>", "all_goals"].contains tokens[index - 1]!.text)
    && !tokens[index + 1]?.any (fun next => next.text == ":=" || next.text == ":")

/-- `admit` and `stop` are not reserved. One that also occurs where no tactic can start is a variable. -/
def findLastHole (tokens : Array Token) : Option Nat := Id.run do
  let mut holes := #[]
  let mut variables := []
  for index in [0:tokens.size] do
    let token := tokens[index]!
    match token.text with
    | "sorry" => holes := holes.push token
    | "admit" | "stop" =>
      if canStartTactic tokens index then holes := holes.push token
      else variables := variables.insert token.text
    | _ => pure ()
  return (holes.findRev? (!variables.contains ·.text)).map (·.start)

/-- Returns the segment at `start`, and the position after it. `error` is the parser's message. -/
def Scanner.readSegment (scanner : Scanner) (start : Nat) (error : String) : Segment × Nat :=
  let (tokens, keywordIndex) := scanner.readSegmentTokens start
  let (keyword, last) := (tokens[keywordIndex]!, tokens.back!)
  let isDeclaration := declarationKeywords.contains keyword.text
  let valueStart? := if !isDeclaration then none else
    scanner.findValueByParser tokens keywordIndex <|> findValueByTokens tokens (keywordIndex + 1)
  let visibility? := (tokens.extract 0 keywordIndex).find? (["private", "public"].contains ·.text)
  let segment : Segment := {
    keyword := keyword.text, start, stop := last.stop, keywordStop := keyword.stop
    documentationStop := if tokens[0]!.text == "/--" then tokens[0]!.stop else start
    valueStart := valueStart?.getD last.stop
    visibility := (visibility?.map (·.text)).getD ""
    lastHole := findLastHole tokens
    isPrefix := !isDeclaration && last.text == "in"
    error := if last.hasOpenComment then "unterminated comment" else error }
  (segment, last.next)

end Leanevo.Reader
