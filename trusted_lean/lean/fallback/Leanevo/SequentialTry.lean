/-! `try?` cannot be kept on one thread, so the guard refuses it: its work would go uncounted. -/
namespace Leanevo

def isTrySequential : Bool := false

def makeTrySequential : IO Unit := pure ()

end Leanevo
