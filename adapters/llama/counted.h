/* An object that several samplers use, and that the last of them frees. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
  atomic_size_t users;
  void *object;
  void (*free_object)(void *);
} counted;

/* Takes the object over. If memory runs out, it frees the object and returns NULL. */
static inline counted *counted_new(void *object, void (*free_object)(void *)) {
  counted *self = malloc(sizeof *self);
  if (self) {
    *self = (counted){1, object, free_object};
  } else {
    free_object(object);
  }
  return self;
}

/* These two accept NULL. */
static inline counted *counted_hold(counted *self) {
  if (self) self->users++;
  return self;
}

static inline void counted_drop(counted *self) {
  if (!self || --self->users) return;
  self->free_object(self->object);
  free(self);
}
