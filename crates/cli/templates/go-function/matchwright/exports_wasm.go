package matchwright

//go:wasmexport matchwright:function/matching@1.1.0#run
func run(in, out handle) uint32 {
	return answer(*ask[list[byte]](inputParameters, in), func() ([]uint32, error) {
		output := NewOutput()
		if err := exported.Run(input{in}, output); err != nil {
			return nil, err
		}
		send(output, ints(*ask[list[uint32]](inputAskedAbout, in)), out)
		return nil, nil
	})
}

//go:wasmexport matchwright:function/matching@1.1.0#parameter-schema
func schema() uint32 { return describe() }

//go:wasmexport matchwright:function/matching@1.1.0#check-parameters
func check(at, count uint32) uint32 { return answer(list[byte]{at, count}, nil) }
