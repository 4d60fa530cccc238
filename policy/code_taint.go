package policy

import "strings"

// Taint is how far a function can reach.
type Taint int64

const (
	// Pure functions compute. The most they learn of the world is the time and random numbers.
	Pure Taint = iota + 1
	// IO functions use the console, files or the environment, or wait.
	IO
	// System functions can run other code, make atoms, or reach other processes.
	// Any of them may lead around the guard. So may a function that nobody has rated.
	System
)

func (t Taint) String() string { return [...]string{"", "pure", "io", "system"}[t] }

// taints rates one module: the functions that are listed, and the rest.
type taints struct {
	rest             Taint
	pure, io, system string
}

const pureModules = "Access Atom Base Bitwise Calendar Date DateTime Decimal Eden Enum Exception Float Function Integer JSON " +
	"Kernel Keyword List Map MapSet NaiveDateTime Range Regex Stream String Time Tuple URI UUID Version :math"

const pureKernel = "abs binary_part binary_slice bit_size byte_size ceil destructure div elem exit floor get_and_update_in get_in hd inspect " +
	"is_atom is_binary is_bitstring is_boolean is_exception is_float is_function is_integer is_list is_map is_map_key is_nil " +
	"is_non_struct_map is_number is_pid is_port is_reference is_struct is_tuple length make_ref map_size match? max min pop_in put_elem put_in " +
	"raise rem round sigil_D sigil_N sigil_R sigil_T sigil_U sigil_r struct struct! tap then throw tl to_charlist to_string trunc tuple_size update_in"

// taintsOf is a switch, and not a map, so that it costs nothing at start-up.
func taintsOf(module string) taints {
	switch module {
	case "Access", "Atom", "Base", "Bitwise", "Date", "DateTime", "Decimal", "Enum", "Float", "Integer", "Keyword", "Map", "MapSet",
		"NaiveDateTime", "Range", "Time", "Tuple", "Version", ":math", ":lists", ":queue":
		return taints{rest: Pure}
	case "List", "String":
		return taints{rest: Pure, system: "to_atom to_existing_atom"}
	case "Regex":
		return taints{rest: Pure, system: "import"} // It loads compiled patterns, which the engine trusts.
	case "URI":
		return taints{rest: Pure, system: "default_port/2"}
	case "Stream":
		return taints{rest: Pure, io: "interval timer"}
	case "Kernel":
		return taints{rest: System, pure: pureKernel}
	case "Calendar":
		return taints{rest: System, pure: "strftime"}
	case "Exception":
		return taints{rest: System, pure: "message"} // The others call functions that a stack trace names.
	case "Function":
		return taints{rest: System, pure: "identity"}
	case "JSON":
		return taints{rest: System, pure: "decode decode! encode! encode_to_iodata!"}
	case "Eden":
		return taints{rest: System, pure: "encode encode!"} // Decoding makes an atom of each keyword.
	case "UUID":
		// Version 1 holds the address of a network card.
		return taints{rest: System, pure: "binary_to_string! info info! string_to_binary! uuid3 uuid4 uuid5", io: "uuid1"}
	case "Path":
		return taints{rest: Pure, io: "absname expand relative_to relative_to_cwd safe_relative safe_relative_to wildcard"}
	case "File":
		return taints{rest: IO, system: "cd cd!"} // The directory is the whole worker's.
	case "IO":
		return taints{rest: IO, pure: "chardata_to_string iodata_length iodata_to_binary", system: "warn warn_once"}
	case "Process":
		return taints{rest: System, io: "sleep"}
	case "System":
		return taints{rest: System, pure: "convert_time_unit monotonic_time os_time system_time", io: "fetch_env fetch_env! get_env"}
	case ":rand":
		return taints{rest: System, pure: "normal uniform uniform_real"}
	}
	return taints{rest: System}
}

func callsIn(module, list string) (calls []Call) {
	for text := range strings.FieldsSeq(list) {
		calls = append(calls, LocalCall(module, text))
	}
	return calls
}

// exceptions returns the functions whose taint is not the rest's.
func (t taints) exceptions(module string) []Call {
	return callsIn(module, t.pure+" "+t.io+" "+t.system)
}

// Taint rates the function.
func (c Call) Taint() Taint {
	t := taintsOf(c.Module)
	for level, list := range [...]string{Pure: t.pure, IO: t.io, System: t.system} {
		for text := range strings.FieldsSeq(list) {
			if LocalCall(c.Module, text).covers(c) {
				return Taint(level)
			}
		}
	}
	return t.rest
}

// BuiltinSets returns the names of the sets that need no definition.
func BuiltinSets() []string { return []string{"console", "pure", "read_files", "write_files"} }

func builtinSet(name string) (members []Call) {
	switch name {
	case "console":
		return callsIn("IO", "puts/1 write/1 inspect/1 inspect/2")
	case "read_files":
		return append(callsIn("File", "read read! ls ls! exists? dir? regular? stat stat! cwd cwd!"), LocalCall("Path", ""))
	case "write_files":
		return callsIn("File", "write write! mkdir mkdir! mkdir_p mkdir_p! rename rename! rm rm! rmdir rmdir! touch touch!")
	case "pure":
		for module := range strings.FieldsSeq(pureModules) {
			members = append(members, LocalCall(module, ""))
		}
	}
	return members
}

// ceilingOf returns the highest taint that a built-in set lets through.
func ceilingOf(set string) Taint {
	if set == "pure" {
		return Pure
	}
	return IO
}
