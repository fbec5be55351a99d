# Sends the generated code's accesses to memory through the methods of internal/engine/memory.go.
/^\s*mem :?= m\.memory$/d
/^func (load|store|memory_)/,/^}/{
  s/append\(buf, make\(\[\]byte, int\(new<<16\)-len\)\.\.\.\)/grow(buf, int(new<<16))/
  b
}
s/\b((load|store)[0-9]+)\((mem|m\.memory), uint32\(/m.\1At(uint32(/g
s/\b((load|store)[0-9]+)\((mem|m\.memory), /m.\1(/g
s/\bmemory_(copy|fill|zero)\((mem|m\.memory), /m.\1(/g
s/\b(mem|m\.memory)\[([^]]*)\] = (.*)$/m.store8(uint64(\2), \3)/
s/\b(mem|m\.memory)\[([^]]*)\]/m.load8(uint64(\2))/g
