/* The base of flipmark.Sampler. What runs once a token is here, so that it costs no Python frame.
 */
#include "binding.h"

#include <flipmark_text.h>
#include <stdlib.h>

typedef struct {
  PyObject base;
  flipmark_sampler *sampler;
  PyObject *shared; /* The key, vocabulary and memory, held so that they outlive the sampler. */
  flipmark_sampler_options options;
  PyObject *twin; /* NULL, or the flipmark._cuda object that has taken the response over. */
  bool busy;
} sampler_object;

static PyObject *twin_of(PyObject *self) { return ((sampler_object *)self)->twin; }

#define LEAVE_TO_TWIN(...)                                                                         \
  if (twin_of(self)) return PyObject_CallMethod(twin_of(self), __VA_ARGS__)

/* The core's sampler, if no other thread is inside it. It stays free while the GIL is held. */
static flipmark_sampler *idle(PyObject *object) {
  sampler_object *self = (sampler_object *)object;
  if (!PyObject_TypeCheck(object, sampler_type) || !self->sampler) {
    PyErr_Format(PyExc_TypeError, "expected an initialised Sampler, not %R", Py_TYPE(object));
    return NULL;
  }
  if (!claim(&self->busy, "sampler")) return NULL;
  self->busy = false;
  return self->sampler;
}

flipmark_sampler *sampler_unwrap(PyObject *sampler) { return idle(sampler); }

static flipmark_sampler *acquire(PyObject *self) {
  flipmark_sampler *sampler = idle(self);
  if (sampler && twin_of(self)) {
    PyErr_SetString(PyExc_ValueError, "this sampler's state is on a GPU: pass it CUDA logits");
    return NULL;
  }
  if (sampler) ((sampler_object *)self)->busy = true;
  return sampler;
}

static void release(PyObject *self) { ((sampler_object *)self)->busy = false; }

static PyObject *adopt(PyObject *object, flipmark_status status, flipmark_sampler *sampler,
                       PyObject *shared, const flipmark_sampler_options *options) {
  sampler_object *self = (sampler_object *)object;
  if (status) return raise_status(status);
  if (self->sampler) {
    flipmark_sampler_free(sampler);
    return PyErr_Format(PyExc_RuntimeError, "a sampler is initialised once: make another");
  }
  self->sampler = sampler;
  self->shared = Py_NewRef(shared);
  self->options = *options;
  return Py_NewRef(Py_None);
}

static bool read_seed(PyObject *number, uint64_t *seed) {
  *seed = number == Py_None ? 0 : PyLong_AsUnsignedLongLong(number);
  return !PyErr_Occurred();
}

static PyObject *create(PyObject *self, PyObject *arguments) {
  flipmark_sampler_options options = FLIPMARK_SAMPLER_DEFAULTS;
  PyObject *shared, *key, *vocabulary, *memory, *payload, *seed;
  int rule;
  if (!PyArg_ParseTuple(arguments, "O!dO&dddOiOO&d", &PyTuple_Type, &shared, &options.temperature,
                        convert_count, &options.top_k, &options.top_p, &options.min_p,
                        &options.warm_up_bits, &payload, &rule, &seed, convert_count,
                        &options.ensure, &options.ensure_depth) ||
      !PyArg_ParseTuple(shared, "OOO", &key, &vocabulary, &memory) ||
      (key != Py_None && !key_unwrap(key)) ||
      (!(options.vocabulary = shared_pointer(vocabulary, VOCABULARY_CAPSULE)) &&
       PyErr_Occurred()) ||
      (!(options.memory = shared_pointer(memory, MEMORY_CAPSULE)) && PyErr_Occurred()) ||
      (payload != Py_None && !convert_count(payload, &options.payload)) ||
      !read_seed(seed, &options.seed))
    return NULL;
  options.rule = (flipmark_rule)rule;
  options.signer = flipmark_ed25519();
  options.seeded = seed != Py_None;
  flipmark_sampler *sampler = NULL;
  flipmark_status status =
      flipmark_sampler_new(key == Py_None ? NULL : key_unwrap(key), &options, &sampler);
  return adopt(self, status, sampler, shared, &options);
}

static PyObject *copy_from(PyObject *self, PyObject *other) {
  flipmark_sampler *original = idle(other), *clone = NULL;
  if (!original) return NULL;
  flipmark_status status = flipmark_sampler_clone(original, &clone);
  const sampler_object *from = (sampler_object *)other;
  return adopt(self, status, clone, from->shared, &from->options);
}

static PyObject *get_options(PyObject *object, PyObject *Py_UNUSED(nothing)) {
  if (!idle(object)) return NULL;
  const sampler_object *self = (sampler_object *)object;
  const flipmark_sampler_options *given = &self->options;
  return Py_BuildValue(
      "OidIdddiNId", self->shared, (int)given->rule, given->temperature, given->top_k, given->top_p,
      given->min_p, given->warm_up_bits, given->payload,
      given->seeded ? PyLong_FromUnsignedLongLong(given->seed) : Py_NewRef(Py_None), given->ensure,
      given->ensure_depth);
}

static PyObject *hand_over(PyObject *self, PyObject *twin) {
  if (!acquire(self)) return NULL;
  ((sampler_object *)self)->twin = Py_NewRef(twin);
  release(self);
  return Py_NewRef(Py_None);
}

static PyObject *get_twin(PyObject *self, void *Py_UNUSED(nothing)) {
  return Py_NewRef(twin_of(self) ? twin_of(self) : Py_None);
}

typedef enum { CHOOSE, SAMPLE, BIAS } step;

static bool is_cuda_tensor(PyObject *logits) {
  static PyObject *name;
  if (PyObject_CheckBuffer(logits)) return false;
  if (!name) name = PyUnicode_InternFromString("is_cuda");
  PyObject *answer = name ? PyObject_GetAttr(logits, name) : NULL;
  if (!answer) PyErr_Clear();
  bool is_cuda = answer == Py_True;
  Py_XDECREF(answer);
  return is_cuda;
}

static PyObject *step_on_gpu(PyObject *self, step kind, PyObject *logits, PyObject *ids) {
  static const char *const names[] = {[CHOOSE] = "choose", [SAMPLE] = "sample", [BIAS] = "bias"};
  static PyObject *module;
  if (!module && !(module = PyImport_ImportModule("flipmark._cuda.samplers"))) return NULL;
  return PyObject_CallMethod(module, "step", "OsOO", self, names[kind], logits, ids);
}

static PyObject *run_step(PyObject *self, PyObject *arguments, PyObject *keywords, step kind) {
  static char *names[] = {"logits", "ids", NULL};
  PyObject *logits, *ids = Py_None, *outcome = NULL;
  logits_view view;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O", names, &logits, &ids)) return NULL;
  if (twin_of(self) || is_cuda_tensor(logits)) return step_on_gpu(self, kind, logits, ids);
  if (!logits_open(&view, logits, ids, kind == BIAS ? ONE_WRITABLE_ROW : ONE_ROW)) return NULL;
  flipmark_sampler *sampler = acquire(self);
  if (sampler) {
    flipmark_token token = 0;
    flipmark_status status;
    WITHOUT_GIL(status = kind == SAMPLE ? flipmark_sampler_sample(sampler, &view.first_row, &token)
                         : kind == CHOOSE
                             ? flipmark_sampler_choose(sampler, &view.first_row, &token)
                             : flipmark_sampler_bias(sampler, &view.first_row));
    release(self);
    outcome = status || kind == BIAS ? none_or_raise(status) : PyLong_FromLong(token);
  }
  logits_close(&view);
  return outcome;
}

static PyObject *choose(PyObject *self, PyObject *arguments, PyObject *keywords) {
  return run_step(self, arguments, keywords, CHOOSE);
}

static PyObject *sample(PyObject *self, PyObject *arguments, PyObject *keywords) {
  return run_step(self, arguments, keywords, SAMPLE);
}

static PyObject *bias(PyObject *self, PyObject *arguments, PyObject *keywords) {
  return run_step(self, arguments, keywords, BIAS);
}

static PyObject *show_uncut(PyObject *self, PyObject *arguments, PyObject *keywords) {
  static char *names[] = {"logits", "temperature", "ids", NULL};
  PyObject *logits, *ids = Py_None;
  double temperature;
  logits_view view;
  if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "Od|O", names, &logits, &temperature,
                                   &ids) ||
      !idle(self))
    return NULL;
  if (!((sampler_object *)self)->options.ensure) return Py_NewRef(Py_None);
  if (!logits_open(&view, logits, ids, ONE_ROW)) return NULL;
  flipmark_sampler *sampler = idle(self);
  PyObject *outcome =
      sampler ? none_or_raise(flipmark_sampler_show_uncut(sampler, &view.first_row, temperature))
              : NULL;
  logits_close(&view);
  return outcome;
}

static PyObject *choose_rows(PyObject *objects, const logits_view *view,
                             flipmark_sampler **samplers, flipmark_token *tokens) {
  PyObject *outcome = NULL;
  size_t held = 0;
  while (held < view->rows &&
         (samplers[held] = acquire(PyTuple_GetItem(objects, (Py_ssize_t)held))))
    held++;
  if (held == view->rows) {
    flipmark_status status;
    WITHOUT_GIL(status = flipmark_sampler_choose_batch(samplers, held, &view->first_row,
                                                       view->row_stride, tokens));
    outcome = status ? raise_status(status) : id_list_to_python(tokens, held);
  }
  while (held) release(PyTuple_GetItem(objects, (Py_ssize_t)--held));
  return outcome;
}

PyObject *choose_batch(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *objects, *logits, *outcome;
  logits_view view;
  if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &objects, &logits) ||
      !logits_open(&view, logits, Py_None, BATCH))
    return NULL;
  size_t count = (size_t)PyTuple_Size(objects);
  flipmark_sampler **samplers = calloc(count + 1, sizeof(flipmark_sampler *));
  flipmark_token *tokens = calloc(count + 1, sizeof *tokens);
  if (count != view.rows) {
    outcome = PyErr_Format(PyExc_ValueError,
                           "there are %zu samplers for %zu rows of logits: give each row its own",
                           count, view.rows);
  } else {
    outcome = samplers && tokens ? choose_rows(objects, &view, samplers, tokens) : PyErr_NoMemory();
  }
  free(samplers);
  free(tokens);
  logits_close(&view);
  return outcome;
}

static PyObject *accept_token(PyObject *self, PyObject *number) {
  LEAVE_TO_TWIN("accept", "(O)", number);
  uint32_t token;
  flipmark_sampler *sampler = convert_count(number, &token) ? idle(self) : NULL;
  return sampler ? none_or_raise(flipmark_sampler_accept(sampler, (flipmark_token)token)) : NULL;
}

static PyObject *read_prompt(PyObject *self, PyObject *source) {
  LEAVE_TO_TWIN("read_prompt", "(O)", source);
  id_list ids = {0};
  flipmark_sampler *sampler = id_list_read(&ids, source) ? acquire(self) : NULL;
  PyObject *outcome = NULL;
  if (sampler) {
    flipmark_status status;
    size_t count;
    WITHOUT_GIL(status = flipmark_sampler_read_prompt(sampler, ids.items, ids.count));
    release(self);
    flipmark_sampler_tokens(sampler, &count);
    outcome = status ? raise_status(status) : PyLong_FromSize_t(count);
  }
  free(ids.items);
  return outcome;
}

static PyObject *constrain(PyObject *self, PyObject *flag) {
  int constrained = PyObject_IsTrue(flag);
  flipmark_sampler *sampler = constrained < 0 ? NULL : idle(self);
  if (!sampler) return NULL;
  flipmark_sampler_constrain(sampler, constrained);
  return Py_NewRef(Py_None);
}

static PyObject *visible_text(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  LEAVE_TO_TWIN("text", NULL);
  flipmark_sampler *sampler = idle(self);
  if (!sampler) return NULL;
  size_t length;
  const char *text = flipmark_sampler_text(sampler, &length);
  return PyBytes_FromStringAndSize(text, (Py_ssize_t)length);
}

static PyObject *rollback(PyObject *self, PyObject *number) {
  uint32_t count;
  flipmark_sampler *sampler = convert_count(number, &count) ? idle(self) : NULL;
  if (!sampler) return NULL;
  LEAVE_TO_TWIN("rollback", "I", count);
  return none_or_raise(flipmark_sampler_rollback(sampler, count));
}

static PyObject *reset(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  LEAVE_TO_TWIN("reset", NULL);
  flipmark_sampler *sampler = idle(self);
  return sampler ? none_or_raise(flipmark_sampler_reset(sampler)) : NULL;
}

static PyObject *reseed(PyObject *self, PyObject *number) {
  LEAVE_TO_TWIN("reseed", "(O)", number);
  uint64_t seed;
  flipmark_sampler *sampler = read_seed(number, &seed) ? idle(self) : NULL;
  if (!sampler) return NULL;
  ((sampler_object *)self)->options.seeded = number != Py_None;
  ((sampler_object *)self)->options.seed = seed;
  return none_or_raise(flipmark_sampler_reseed(sampler, number == Py_None ? NULL : &seed));
}

static PyObject *start_visible(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  LEAVE_TO_TWIN("start_visible", NULL);
  flipmark_sampler *sampler = idle(self);
  if (!sampler) return NULL;
  flipmark_sampler_start_visible(sampler);
  return Py_NewRef(Py_None);
}

static PyObject *receipt_fields(PyObject *self, PyObject *Py_UNUSED(nothing)) {
  LEAVE_TO_TWIN("receipt_fields", NULL);
  flipmark_sampler *sampler = acquire(self);
  if (!sampler) return NULL;
  flipmark_receipt receipt = {.size = sizeof receipt};
  flipmark_status status;
  WITHOUT_GIL(status = flipmark_sampler_receipt(sampler, &receipt));
  release(self);
  if (status) return raise_status(status);
  return Py_BuildValue("sdnnnndnd", flipmark_verdict_name(receipt.verdict), receipt.log10_p,
                       (Py_ssize_t)receipt.tokens, (Py_ssize_t)receipt.marked,
                       (Py_ssize_t)receipt.scored, (Py_ssize_t)receipt.moved, receipt.nats_given_up,
                       (Py_ssize_t)receipt.signatures, receipt.signature_sent);
}

static PyObject *common_prefix(PyObject *self, PyObject *source) {
  LEAVE_TO_TWIN("common_prefix", "(O)", source);
  id_list ids = {0};
  flipmark_sampler *sampler = id_list_read(&ids, source) ? idle(self) : NULL;
  size_t count = 0, shared = 0;
  const flipmark_token *tokens = sampler ? flipmark_sampler_tokens(sampler, &count) : NULL;
  while (shared < count && shared < ids.count && tokens[shared] == ids.items[shared]) shared++;
  free(ids.items);
  return sampler ? PyLong_FromSize_t(shared) : NULL;
}

static PyObject *get_tokens(PyObject *self, void *only_count) {
  LEAVE_TO_TWIN(only_count ? "position" : "tokens", NULL);
  flipmark_sampler *sampler = idle(self);
  if (!sampler) return NULL;
  size_t count;
  const flipmark_token *tokens = flipmark_sampler_tokens(sampler, &count);
  return only_count ? PyLong_FromSize_t(count) : id_list_to_python(tokens, count);
}

static void destroy(PyObject *object) {
  sampler_object *self = (sampler_object *)object;
  flipmark_sampler_free(self->sampler);
  Py_XDECREF(self->shared);
  Py_XDECREF(self->twin);
  free_instance(object);
}

static PyMethodDef methods[] = {
    {"sample", WITH_KEYWORDS(sample),
     "sample($self, logits, ids=None)\n--\n\nChooses the next token, accepts it and returns it."},
    {"choose", WITH_KEYWORDS(choose),
     "choose($self, logits, ids=None)\n--\n\nPicks the next token, and accepts nothing."},
    {"bias", WITH_KEYWORDS(bias),
     "bias($self, logits, ids=None)\n--\n\nAdds a green list's bias to float32 logits, in place."},
    {"show_uncut", WITH_KEYWORDS(show_uncut),
     "show_uncut($self, logits, temperature, ids=None)\n--\n\nShows `ensure` the logits before an "
     "engine's own temperature and cuts."},
    {"read_prompt", read_prompt, METH_O,
     "Takes over any of the response that the prompt holds, and returns how many tokens that is."},
    {"constrain", constrain, METH_O,
     "Says whether a grammar governs the response, so that `ensure` keeps its hands off."},
    {"text", visible_text, METH_NOARGS, "The bytes that a reader has of the response."},
    {"accept", accept_token, METH_O,
     "Records the token really used. One that was not just chosen counts as forced."},
    {"rollback", rollback, METH_O, "Forgets this many accepted tokens, and any choice since."},
    {"reset", reset, METH_NOARGS, "Starts a new response."},
    {"reseed", reseed, METH_O, "Replaces the fresh noise. None takes it from the system."},
    {"start_visible", start_visible, METH_NOARGS,
     "Says that the reader's text starts here, as after hidden reasoning. The receipt restarts."},
    {"common_prefix", common_prefix, METH_O, "How many leading ids equal the accepted tokens."},
    {"_create", create, METH_VARARGS, NULL},
    {"_copy_from", copy_from, METH_O, NULL},
    {"_options", get_options, METH_NOARGS, NULL},
    {"_hand_over", hand_over, METH_O, NULL},
    {"_receipt_fields", receipt_fields, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef properties[] = {
    {"tokens", get_tokens, NULL, "The accepted tokens.", NULL},
    {"position", get_tokens, NULL, "The number of accepted tokens.", "only the count"},
    {"_twin", get_twin, NULL, NULL, NULL},
    {0},
};

PyType_Spec sampler_spec = {
    .name = "flipmark._core.Sampler",
    .basicsize = sizeof(sampler_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots =
        (PyType_Slot[]){
            {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {Py_tp_getset, properties}, {0}},
};
