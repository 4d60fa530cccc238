package elixirlist

import (
	"strings"

	"github.com/cordonc/cordonc/internal/policy/elixirrule"
)

// taints rates one module: the functions that are listed, and the rest.
type taints struct {
	rest             elixirrule.Taint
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
		return taints{rest: elixirrule.Pure}
	case "List", "String":
		return taints{rest: elixirrule.Pure, system: "to_atom to_existing_atom"}
	case "Regex":
		return taints{rest: elixirrule.Pure, system: "import"} // It loads compiled patterns, which the engine trusts.
	case "URI":
		return taints{rest: elixirrule.Pure, system: "default_port/2"}
	case "Stream":
		return taints{rest: elixirrule.Pure, io: "interval timer"}
	case "Kernel":
		return taints{rest: elixirrule.System, pure: pureKernel}
	case "Calendar":
		return taints{rest: elixirrule.System, pure: "strftime"}
	case "Exception":
		return taints{rest: elixirrule.System, pure: "message"} // The others call functions that a stack trace names.
	case "Function":
		return taints{rest: elixirrule.System, pure: "identity"}
	case "JSON":
		return taints{rest: elixirrule.System, pure: "decode decode! encode! encode_to_iodata!"}
	case "Eden":
		return taints{rest: elixirrule.System, pure: "encode encode!"} // Decoding makes an atom of each keyword.
	case "UUID":
		// Version 1 holds the address of a network card.
		return taints{rest: elixirrule.System, pure: "binary_to_string! info info! string_to_binary! uuid3 uuid4 uuid5", io: "uuid1"}
	case "Path":
		return taints{rest: elixirrule.Pure, io: "absname expand relative_to relative_to_cwd safe_relative safe_relative_to wildcard"}
	case "File":
		return taints{rest: elixirrule.IO, system: "cd cd!"} // The directory is the whole worker's.
	case "IO":
		return taints{rest: elixirrule.IO, pure: "chardata_to_string iodata_length iodata_to_binary", system: "warn warn_once"}
	case "Process":
		return taints{rest: elixirrule.System, io: "sleep"}
	case "System":
		return taints{rest: elixirrule.System, pure: "convert_time_unit monotonic_time os_time system_time", io: "fetch_env fetch_env! get_env"}
	case ":rand":
		return taints{rest: elixirrule.System, pure: "normal uniform uniform_real"}
	}
	return taints{rest: elixirrule.System}
}

func callsIn(module, list string) (calls []elixirrule.Call) {
	for text := range strings.FieldsSeq(list) {
		calls = append(calls, LocalCall(module, text))
	}
	return calls
}

// exceptions returns the functions whose taint is not the rest's.
func (t taints) exceptions(module string) []elixirrule.Call {
	return callsIn(module, t.pure+" "+t.io+" "+t.system)
}

// TaintOf rates the function.
func TaintOf(c elixirrule.Call) elixirrule.Taint {
	t := taintsOf(c.Module)
	for level, list := range [...]string{elixirrule.Pure: t.pure, elixirrule.IO: t.io, elixirrule.System: t.system} {
		for text := range strings.FieldsSeq(list) {
			if covers(LocalCall(c.Module, text), c) {
				return elixirrule.Taint(level)
			}
		}
	}
	return t.rest
}

// BuiltinSets returns the names of the sets that need no definition.
func BuiltinSets() []string { return []string{"console", "pure", "read_files", "write_files"} }

func builtinSet(name string) (members []elixirrule.Call) {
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
