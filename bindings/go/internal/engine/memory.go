// Package engine is the crates without I/O, translated from WebAssembly by "make go-generate".
package engine

// The generated code reads and writes memory in 70,000 places. Inlined, with a bounds check each, those
// would double its size and the time to compile it, so ffi/wasm/tune.sed makes them calls of these.

//go:noinline
func (m *Module) load8(at uint64) byte { return m.memory[at] }

//go:noinline
func (m *Module) store8(at uint64, value byte) { m.memory[at] = value }

//go:noinline
func (m *Module) load16(at uint64) uint16 { return load16(m.memory, at) }

//go:noinline
func (m *Module) store16(at uint64, value uint16) { store16(m.memory, at, value) }

//go:noinline
func (m *Module) load16At(at uint32) uint16 { return load16(m.memory, at) }

//go:noinline
func (m *Module) store16At(at uint32, value uint16) { store16(m.memory, at, value) }

//go:noinline
func (m *Module) load32(at uint64) uint32 { return load32(m.memory, at) }

//go:noinline
func (m *Module) store32(at uint64, value uint32) { store32(m.memory, at, value) }

//go:noinline
func (m *Module) load32At(at uint32) uint32 { return load32(m.memory, at) }

//go:noinline
func (m *Module) store32At(at uint32, value uint32) { store32(m.memory, at, value) }

//go:noinline
func (m *Module) load64(at uint64) uint64 { return load64(m.memory, at) }

//go:noinline
func (m *Module) store64(at uint64, value uint64) { store64(m.memory, at, value) }

//go:noinline
func (m *Module) load64At(at uint32) uint64 { return load64(m.memory, at) }

//go:noinline
func (m *Module) store64At(at uint32, value uint64) { store64(m.memory, at, value) }

//go:noinline
func (m *Module) copy(to, from, size uint32) { memory_copy(m.memory, to, from, size) }

//go:noinline
func (m *Module) fill(at uint32, value int32, size uint32) { memory_fill(m.memory, at, value, size) }

//go:noinline
func (m *Module) zero(at, size uint32) { memory_zero(m.memory, at, size) }

// grow lengthens the module's memory. Where it must move, the old copy is wiped: it holds secrets.
func grow(memory []byte, size int) []byte {
	if size <= cap(memory) {
		return memory[:size]
	}
	// Pages that are never written take no memory, so spare capacity costs little.
	moved := make([]byte, size, max(size, size+size/2))
	copy(moved, memory)
	clear(memory)
	return moved
}
