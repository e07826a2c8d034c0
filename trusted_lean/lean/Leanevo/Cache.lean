import Std.Data.HashMap.Basic
/-!
Hash maps and bounded caches for interpreted code.

Lean specializes a map operation into the calling module, where it is then interpreted. These
wrappers call the compiled, generic operations of Lean's own library instead. The compiler leaves
the body of a `@[specialize]` function for its callers to specialize, and they do not, because the
instances are passed as plain data.
-/
namespace Leanevo

@[noinline, specialize]
def lookupKeyWith? (instances : BEq κ × Hashable κ) (map : @Std.HashMap κ α instances.1 instances.2)
    (key : κ) : Option α :=
  @Std.HashMap.get? κ α instances.1 instances.2 map key

@[noinline, specialize]
def insertKeyWith (instances : BEq κ × Hashable κ) (map : @Std.HashMap κ α instances.1 instances.2)
    (key : κ) (value : α) : @Std.HashMap κ α instances.1 instances.2 :=
  @Std.HashMap.insert κ α instances.1 instances.2 map key value

@[inline] def lookupKey? [BEq κ] [Hashable κ] (map : Std.HashMap κ α) (key : κ) : Option α :=
  lookupKeyWith? (inferInstance, inferInstance) map key

@[inline] def insertKey [BEq κ] [Hashable κ] (map : Std.HashMap κ α) (key : κ) (value : α) :
    Std.HashMap κ α :=
  insertKeyWith (inferInstance, inferInstance) map key value

/-- Keeps the `capacity` most recently used entries, and at most as many older ones. -/
structure Cache (α : Type) where
  capacity : Nat
  current : IO.Ref (Std.HashMap String α)
  previous : IO.Ref (Std.HashMap String α)

def Cache.new (capacity : Nat) : IO (Cache α) :=
  return { capacity, current := ← IO.mkRef {}, previous := ← IO.mkRef {} }

def Cache.insert (cache : Cache α) (key : String) (value : α) : IO Unit := do
  if (← cache.current.get).size ≥ cache.capacity then cache.previous.set (← cache.current.swap {})
  cache.current.modify (insertKey · key value)

def Cache.find? (cache : Cache α) (key : String) : IO (Option α) := do
  if let some value := lookupKey? (← cache.current.get) key then return value
  let some value := lookupKey? (← cache.previous.get) key | return none
  cache.insert key value
  return value

@[inline] def Cache.getOrInsert (cache : Cache α) (key : String) (create : IO α) : IO α := do
  if let some value ← cache.find? key then return value
  let value ← create
  cache.insert key value
  return value

end Leanevo
