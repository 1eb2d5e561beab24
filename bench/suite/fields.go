package suite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// checkFields refuses unknown and repeated fields in text that has decoded as a
// Suite. The decoder would not say where the first are, and would pass the second.
func checkFields(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	var walk func(path string, of reflect.Type) error
	walk = func(path string, of reflect.Type) error {
		opening, err := decoder.Token()
		if _, nested := opening.(json.Delim); !nested {
			return err
		}
		var names, seen []string
		if of.Kind() == reflect.Struct {
			for field := range of.Fields() {
				names = append(names, field.Tag.Get("json"))
			}
		}
		for i := 0; decoder.More(); i++ {
			if names == nil {
				err = walk(fmt.Sprintf("%s[%d]", path, i), of.Elem())
			} else {
				key, _ := decoder.Token()
				name := fmt.Sprint(key)
				at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
				if at < 0 {
					name = strings.Trim(fmt.Sprintf("%.40q", name), `"`)
				}
				inner := strings.TrimPrefix(path+"."+name, ".")
				switch {
				case at < 0:
					return fmt.Errorf("line %d: %s: no such field: expected one of %s", lineAt(text, decoder.InputOffset()), inner, strings.Join(names, ", "))
				case slices.Contains(seen, names[at]):
					return fmt.Errorf("line %d: %s: is given twice", lineAt(text, decoder.InputOffset()), inner)
				}
				seen, err = append(seen, names[at]), walk(inner, of.Field(at).Type)
			}
			if err != nil {
				return err
			}
		}
		_, err = decoder.Token()
		return err
	}
	return walk("", reflect.TypeFor[Suite]())
}
