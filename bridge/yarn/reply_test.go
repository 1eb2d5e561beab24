package yarn

import (
	"encoding/json"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var emptyShapes = []string{
	`{}`, `null`, `{"nodes":null}`, `{"nodes":{ }}`, `{"nodes":""}`, `{"nodes":[]}`,
	`{"nodes":{"node":null}}`, `{"nodes":{"node":[ ]}}`, `{"nodes":{"node":""}}`, `{"nodes":{"node":{}}}`,
}

func TestEveryEmptyShapeIsAnEmptyList(t *testing.T) {
	for _, shape := range emptyShapes {
		if nodes, err := DecodeList[Node]([]byte(shape), "nodes", "node"); len(nodes) != 0 || err != nil {
			t.Errorf("%s gives %v, %v", shape, nodes, err)
		}
	}
}

func TestListsSurviveEveryShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOf(rapid.Make[Node]()).Draw(t, "nodes")
		list, _ := json.MarshalIndent(want, "", " ")
		shapes := []string{`{"nodes":{"node":` + string(list) + `,"new":1},"other":{}}`, `{"nodes": ` + string(list) + `}`}
		if len(want) == 1 {
			shapes = append(shapes, `{"nodes":{"node":`+string(list[1:len(list)-1])+`}}`)
		}
		for _, shape := range shapes {
			if got, err := DecodeList[Node]([]byte(shape), "nodes", "node"); err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s gives %v, %v", shape, got, err)
			}
		}
	})
}

func FuzzDecodeList(f *testing.F) {
	for _, shape := range append(emptyShapes, `{"nodes":{"node":[{"id":"a"},{"numContainers":1}]}}`, "<html>") {
		f.Add([]byte(shape))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if nodes, err := DecodeList[Node](body, "nodes", "node"); err == nil && !json.Valid(body) || err != nil && nodes != nil {
			t.Errorf("%q gives %v, %v", body, nodes, err)
		}
	})
}
