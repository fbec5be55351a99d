module example.com/aztoken/tests/go

go 1.24

require example.com/aztoken v0.0.0

replace example.com/aztoken => ../../bindings/go
