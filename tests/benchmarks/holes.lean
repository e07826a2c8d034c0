/-! Twenty holes of the kind that a small verified program leaves. Each stands on its own line. -/

inductive Tree (α : Type) where
  | leaf : Tree α
  | node : Tree α → α → Tree α → Tree α

def Tree.size : Tree α → Nat
  | .leaf => 0
  | .node l _ r => l.size + 1 + r.size

def Tree.depth : Tree α → Nat
  | .leaf => 0
  | .node l _ r => max l.depth r.depth + 1

def Tree.mirror : Tree α → Tree α
  | .leaf => .leaf
  | .node l a r => .node r.mirror a l.mirror

def Tree.toList : Tree α → List α
  | .leaf => []
  | .node l a r => l.toList ++ a :: r.toList

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

def totalFrom (acc : Nat) : List Nat → Nat
  | [] => acc
  | x :: xs => totalFrom (acc + x) xs

def insertSorted (a : Nat) : List Nat → List Nat
  | [] => [a]
  | x :: xs => if a ≤ x then a :: x :: xs else x :: insertSorted a xs

def triangle : Nat → Nat
  | 0 => 0
  | n + 1 => triangle n + (n + 1)

example (t : Tree α) : t.mirror.size = t.size := by sorry
example (t : Tree α) : t.mirror.mirror = t := by sorry
example (t : Tree α) : t.depth ≤ t.size := by sorry
example (t : Tree α) : t.mirror.toList = t.toList.reverse := by sorry
example (xs ys : List Nat) : total (xs ++ ys) = total xs + total ys := by sorry
example (xs : List Nat) (acc : Nat) : totalFrom acc xs = acc + total xs := by sorry
example (a : Nat) (xs : List Nat) : (insertSorted a xs).length = xs.length + 1 := by sorry
example (a b : Nat) (xs : List Nat) : b ∈ insertSorted a xs ↔ b = a ∨ b ∈ xs := by sorry
example (n : Nat) : 2 * triangle n = n * (n + 1) := by sorry
example (xs : List Nat) : total xs.reverse = total xs := by sorry
example (f : α → β) (xs : List α) (n : Nat) : (xs.map f).take n = (xs.take n).map f := by sorry
example (p : α → Bool) (xs : List α) : (xs.filter p).length + (xs.filter (!p ·)).length = xs.length := by sorry
example (xs : List α) (ys : List β) : (xs.zip ys).map Prod.swap = ys.zip xs := by sorry
example (xs : Array Nat) (x : Nat) : (xs.push x).foldl (· + ·) 0 = xs.foldl (· + ·) 0 + x := by sorry
example (o : Option α) (f : α → Option β) (g : β → γ) : (o.bind f).map g = o.bind (fun a => (f a).map g) := by sorry
example (a b c : Nat) (h : a ∣ b) : a * c ∣ b * c := by sorry
example (n : Nat) : n < 2 ^ (n + 1) := by sorry
example (xs : List Nat) (h : ∀ x ∈ xs, x = 0) : xs.sum = 0 := by sorry

example (xs ys : List α) (h : xs <+: ys) : xs.length ≤ ys.length ∧ ys.take xs.length = xs := by
  constructor
  · sorry
  · sorry
