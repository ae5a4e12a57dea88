package mobileapi

import (
	"runtime"
	"sync"
	"weak"
)

// A sharedWork lets streams that need the same bytes at about the same time make
// them once. It keeps nothing past the next garbage collection.
type sharedWork[K comparable] struct {
	mu      sync.Mutex // guards results
	results map[K]weak.Pointer[sharedResult]
}

type sharedResult struct {
	once sync.Once
	data []byte
	err  error
}

// do returns what work does, or did for the same key. The bytes are read-only.
func (s *sharedWork[K]) do(key K, work func() ([]byte, error)) ([]byte, error) {
	result := s.resultFor(key)
	result.once.Do(func() { result.data, result.err = work() })
	return result.data, result.err
}

func (s *sharedWork[K]) resultFor(key K) *sharedResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	result := s.results[key].Value()
	if result == nil {
		if s.results == nil {
			s.results = map[K]weak.Pointer[sharedResult]{}
		}
		result = new(sharedResult)
		s.results[key] = weak.Make(result)
		runtime.AddCleanup(result, s.forget, key)
	}
	return result
}

func (s *sharedWork[K]) forget(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.results[key].Value() == nil {
		delete(s.results, key)
	}
}
