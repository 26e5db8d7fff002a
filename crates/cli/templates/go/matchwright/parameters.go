package matchwright

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Validator checks its parameters against each other, once they are read.
type Validator interface {
	Validate() error
}

// A module is what was given to Export. Only a pointer to a struct has parameters.
func parametersOf(module any) (reflect.Value, bool) {
	value := reflect.Indirect(reflect.ValueOf(module))
	return value, value.Kind() == reflect.Struct && value.CanSet()
}

func parameterSchema(module any) ([]byte, error) {
	if value, ok := parametersOf(module); ok {
		return json.Marshal(schemaOf(value, ""))
	}
	return []byte(`{"type":"object"}`), nil
}

func readParameters(module any, text string) error {
	var given any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&given); err != nil {
		return err
	}
	if value, ok := parametersOf(module); ok {
		if err := fill("", value, "", given); err != nil {
			return err
		}
	} else if value.Kind() == reflect.Struct {
		return fmt.Errorf("give Export a pointer: &%s{...}", value.Type().Name())
	}
	if validator, ok := module.(Validator); ok {
		return validator.Validate()
	}
	return nil
}

func fieldsOf(value reflect.Value) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields[cmp.Or(name, field.Name)] = field
		}
	}
	return fields
}

func typeOf(value reflect.Value) string {
	switch kind := value.Kind(); {
	case kind == reflect.Bool:
		return "boolean"
	case value.CanInt() || value.CanUint():
		return "integer"
	case value.CanFloat():
		return "number"
	case kind == reflect.String:
		return "string"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct, kind == reflect.Map && value.Type().Key() == reflect.TypeFor[string]():
		return "object"
	}
	panic(fmt.Sprintf("a parameter cannot be a %s; use a bool, number, string, slice, map or struct", value.Type()))
}

func bound(tag reflect.StructTag, key string) (float64, bool) {
	text, ok := tag.Lookup(key)
	number, err := strconv.ParseFloat(text, 64)
	if ok && err != nil {
		panic(fmt.Sprintf("the tag %s:%q is not a number", key, text))
	}
	return number, ok
}

func newItem(collection reflect.Value) reflect.Value {
	return reflect.New(collection.Type().Elem()).Elem()
}

func schemaOf(value reflect.Value, tag reflect.StructTag) map[string]any {
	schema := map[string]any{"type": typeOf(value)}
	if text, ok := tag.Lookup("doc"); ok {
		schema["description"] = text
	}
	for key, word := range map[string]string{"min": "minimum", "max": "maximum"} {
		if number, ok := bound(tag, key); ok {
			schema[word] = number
		}
	}
	switch value.Kind() {
	case reflect.Slice:
		schema["items"] = schemaOf(newItem(value), "")
	case reflect.Map:
		schema["additionalProperties"] = schemaOf(newItem(value), "")
	case reflect.Struct:
		properties := map[string]any{}
		for name, field := range fieldsOf(value) {
			inner := value.FieldByIndex(field.Index)
			property := schemaOf(inner, field.Tag)
			if kind := inner.Kind(); kind != reflect.Slice && kind != reflect.Map || !inner.IsNil() {
				property["default"] = inner.Interface()
			}
			properties[name] = property
		}
		schema["properties"], schema["additionalProperties"] = properties, false
	}
	return schema
}

// fill sets a value from JSON's. An error begins with the parameter's path.
func fill(path string, value reflect.Value, tag reflect.StructTag, given any) error {
	wanted := typeOf(value)
	switch given := given.(type) {
	case bool, string:
		if it := reflect.ValueOf(given); it.Kind() == value.Kind() {
			value.Set(it.Convert(value.Type()))
			return nil
		}
	case json.Number:
		number, err := given.Float64()
		if err == nil && (wanted == "number" || wanted == "integer" && number == math.Trunc(number)) {
			return fillNumber(path, value, tag, number, given.String())
		}
	case []any:
		if wanted == "array" {
			value.Set(reflect.MakeSlice(value.Type(), len(given), len(given)))
			for place, item := range given {
				if err := fill(fmt.Sprintf("%s[%d]", path, place), value.Index(place), "", item); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if wanted == "object" {
			return fillObject(path, value, given)
		}
	}
	text, _ := json.Marshal(given)
	return fmt.Errorf("%s: must be of type %s, not %s", path, wanted, text)
}

func fillNumber(path string, value reflect.Value, tag reflect.StructTag, given float64, digits string) error {
	if least, ok := bound(tag, "min"); ok && given < least {
		return fmt.Errorf("%s: must be at least %v, not %v", path, least, given)
	}
	if most, ok := bound(tag, "max"); ok && given > most {
		return fmt.Errorf("%s: must be at most %v, not %v", path, most, given)
	}
	// A float64 has too few digits for an id or a seed of 64 bits.
	if exact, err := strconv.ParseInt(digits, 10, 64); err == nil && value.CanInt() {
		value.SetInt(exact)
	} else if exact, err := strconv.ParseUint(digits, 10, 64); err == nil && value.CanUint() {
		value.SetUint(exact)
	} else {
		value.Set(reflect.ValueOf(given).Convert(value.Type()))
	}
	if !value.CanFloat() && value.Convert(reflect.TypeFor[float64]()).Float() != given {
		return fmt.Errorf("%s: %v is out of range", path, given)
	}
	return nil
}

func fillObject(path string, value reflect.Value, given map[string]any) error {
	if value.Kind() == reflect.Map {
		value.Set(reflect.MakeMap(value.Type()))
	}
	for _, name := range sortedKeys(given) {
		inner := strings.TrimPrefix(path+"."+name, ".")
		var err error
		if value.Kind() == reflect.Map {
			item := newItem(value)
			err = fill(inner, item, "", given[name])
			value.SetMapIndex(reflect.ValueOf(name), item)
		} else if field, ok := fieldsOf(value)[name]; ok {
			err = fill(inner, value.FieldByIndex(field.Index), field.Tag, given[name])
		} else {
			valid := strings.Join(sortedKeys(fieldsOf(value)), ", ")
			err = fmt.Errorf("%s: unknown parameter. Valid here: %s", inner, valid)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sortedKeys[K cmp.Ordered, V any](all map[K]V) []K {
	if len(all) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(all))
}
