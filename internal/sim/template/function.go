package template

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"strconv"
	"strings"
)

// errNoResult means that a function's arguments are of the right number, but lead to nothing.
var errNoResult = errors.New("has no result")

// maxText bounds what functions build, since each that is nested in another can multiply its length.
const maxText = 1 << 20

var errTooLong = fmt.Errorf("a function builds a text over the limit of %d MiB", maxText>>20)

// apply computes a function that needs only its evaluated arguments and the binding.
func (b *Bound) apply(name string, argument Value) (Value, error) {
	args, ok := argument.(List)
	if !ok {
		args = List{argument}
	}
	if b.extended {
		switch {
		case name == "Fn::Length" && ok:
			return Text(strconv.Itoa(len(args))), nil
		case name == "Fn::ToJsonString":
			return Text(Format(argument)), nil
		case name == "Fn::FindInMap" && len(args) == 4:
			return b.findOrDefault(args)
		}
	}
	switch name + "/" + strconv.Itoa(len(args)) {
	case "Fn::Join/2":
		return join(Format(args[0]), args[1])
	case "Fn::Split/2":
		return split(Format(args[0]), args[1]), nil
	case "Fn::Select/2":
		return selectMember(Format(args[0]), args[1])
	case "Fn::Base64/1":
		return encode(Format(args[0]))
	case "Fn::GetAZs/1":
		region := b.values.Text("AWS::Region")
		return List{Text(region + "a"), Text(region + "b"), Text(region + "c")}, nil
	case "Fn::FindInMap/3":
		return b.find(args)
	case "Fn::Cidr/3":
		return cidr(args)
	case "Fn::ImportValue/1":
		return b.importValue(Format(args[0]))
	case "Fn::FindInMap/4":
		return nil, fmt.Errorf("template format error: a DefaultValue needs the transform %s", languageExtensions)
	}
	if name == "Fn::Length" || name == "Fn::ToJsonString" || strings.HasPrefix(name, loopPrefix) {
		return nil, fmt.Errorf("template format error: %s needs the transform %s, and arguments that it takes", name, languageExtensions)
	}
	return nil, fmt.Errorf("the simulator does not model %s with %d arguments", name, len(args))
}

func encode(text string) (Value, error) {
	if len(text) > maxText {
		return nil, errTooLong
	}
	return Text(base64.StdEncoding.EncodeToString([]byte(text))), nil
}

func join(separator string, list Value) (Value, error) {
	parts, ok := list.(List)
	if !ok {
		return Text(Format(list)), nil
	}
	var texts []string
	length := 0
	for _, part := range parts {
		text := Format(part)
		length += len(text) + len(separator)
		if length > maxText {
			return nil, errTooLong
		}
		texts = append(texts, text)
	}
	return Text(strings.Join(texts, separator)), nil
}

func split(separator string, source Value) Value {
	if opaque, ok := source.(Opaque); ok {
		return opaque
	}
	list := List{}
	for part := range strings.SplitSeq(Format(source), separator) {
		list = append(list, Text(part))
	}
	return list
}

func selectMember(index string, from Value) (Value, error) {
	i, err := strconv.Atoi(index)
	if err != nil || i < 0 {
		return nil, errNoResult
	}
	if opaque, ok := from.(Opaque); ok {
		return opaque + Opaque("-"+index), nil
	}
	if list, _ := from.(List); i < len(list) {
		return list[i], nil
	}
	return nil, errNoResult
}

func (b *Bound) find(args List) (Value, error) {
	if found := b.body.Map("Mappings").Map(Format(args[0])).Map(Format(args[1]))[Format(args[2])]; found != nil {
		return found, nil
	}
	return nil, errNoResult
}

// findOrDefault gives no value if the default was AWS::NoValue, which evaluation has dropped.
func (b *Bound) findOrDefault(args List) (Value, error) {
	options, ok := args[3].(Map)
	if !ok {
		return nil, errNoResult
	}
	if found, err := b.find(args); err == nil {
		return found, nil
	}
	return options["DefaultValue"], nil
}

// importValue reads an export once, and remembers that the binding uses it.
func (b *Bound) importValue(name string) (Value, error) {
	if b.imports[name] == nil {
		value, ok := b.account.Export(name)
		if !ok {
			return nil, fmt.Errorf("no export named %s found", name)
		}
		b.imports[name] = Text(value)
	}
	return b.imports[name], nil
}

// cidr cuts the first blocks of a given number of host bits out of a block.
func cidr(args List) (Value, error) {
	const maxBlocks = 256
	if opaque, ok := args[0].(Opaque); ok {
		return opaque, nil
	}
	block, blockErr := netip.ParsePrefix(Format(args[0]))
	count, countErr := strconv.Atoi(Format(args[1]))
	hostBits, bitsErr := strconv.Atoi(Format(args[2]))
	length := block.Addr().BitLen() - hostBits
	if errors.Join(blockErr, countErr, bitsErr) != nil || count < 1 || count > maxBlocks || hostBits < 0 || length < block.Bits() {
		return nil, errNoResult
	}
	next := new(big.Int).SetBytes(block.Masked().Addr().AsSlice())
	step := new(big.Int).Lsh(big.NewInt(1), uint(hostBits))
	blocks := List{}
	for range count {
		if next.BitLen() > block.Addr().BitLen() {
			return nil, errNoResult
		}
		address, _ := netip.AddrFromSlice(next.FillBytes(block.Addr().AsSlice()))
		if !block.Contains(address) {
			return nil, errNoResult
		}
		blocks = append(blocks, Text(netip.PrefixFrom(address, length).String()))
		next.Add(next, step)
	}
	return blocks, nil
}
