module example.com/aztoken

go 1.24
