/* What flipmark._cuda needs of a sampler. */
#include "binding.h"

#include <sample/shortlist.h>
#include <stdlib.h>

static int convert_sampler(PyObject *object, void *sampler) {
  return (*(flipmark_sampler **)sampler = sampler_unwrap(object)) != NULL;
}

static PyObject *standing_of(PyObject *Py_UNUSED(module), PyObject *object) {
  const flipmark_sampler *sampler = sampler_unwrap(object);
  return sampler ? Py_BuildValue("nd", (Py_ssize_t)sampler->inherited,
                                 fm_history_now(&sampler->history)->surprisal)
                 : NULL;
}

static PyObject *replay_draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
  flipmark_sampler *sampler;
  uint32_t token;
  double surprisal;
  int marked;
  if (!PyArg_ParseTuple(arguments, "O&O&dp", convert_sampler, &sampler, convert_count, &token,
                        &surprisal, &marked))
    return NULL;
  return none_or_raise(fm_sampler_replay(sampler, (flipmark_token)token, surprisal, marked));
}

static PyObject *plans_to_python(fm_plan *plans, size_t count, int first_row, int min_p_first) {
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    plans[i].row = first_row + (int)i;
    plans[i].min_p_first = min_p_first;
    PyObject *bytes = PyBytes_FromStringAndSize((const char *)&plans[i], sizeof *plans);
    if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes)) Py_CLEAR(list);
  }
  return list;
}

static PyObject *plan_shortlists(PyObject *Py_UNUSED(module), PyObject *arguments) {
  PyObject *object, *source, *outcome = NULL;
  int row, min_p_first;
  if (!PyArg_ParseTuple(arguments, "OOip", &object, &source, &row, &min_p_first)) return NULL;
  id_list drafts = {0};
  flipmark_sampler *sampler = id_list_read(&drafts, source) ? sampler_unwrap(object) : NULL;
  fm_plan *plans = sampler ? calloc(drafts.count + 1, sizeof *plans) : NULL;
  if (plans) {
    flipmark_status status = fm_shortlist_plan(sampler, drafts.items, drafts.count, plans);
    outcome =
        status ? raise_status(status) : plans_to_python(plans, drafts.count + 1, row, min_p_first);
  } else if (sampler) {
    PyErr_NoMemory();
  }
  free(plans);
  free(drafts.items);
  return outcome;
}

static PyObject *choose_listed(PyObject *Py_UNUSED(module), PyObject *arguments) {
  flipmark_sampler *sampler;
  const char *plan_bytes, *list_bytes;
  Py_ssize_t plan_size, list_size;
  fm_plan plan;
  fm_shortlist list;
  if (!PyArg_ParseTuple(arguments, "O&y#y#", convert_sampler, &sampler, &plan_bytes, &plan_size,
                        &list_bytes, &list_size))
    return NULL;
  if (plan_size != sizeof plan || list_size != sizeof list)
    return PyErr_Format(PyExc_ValueError, "expected the bytes of a plan and of a shortlist");
  memcpy(&plan, plan_bytes, sizeof plan);
  memcpy(&list, list_bytes, sizeof list);
  flipmark_token token;
  flipmark_status status = fm_shortlist_choose(sampler, &plan, &list, &token);
  return status ? raise_status(status) : PyLong_FromLong(token);
}

static PyObject *shortlist_size(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
  return PyLong_FromSize_t(sizeof(fm_shortlist));
}

PyMethodDef shortlist_functions[] = {
    {"plan_shortlists", plan_shortlists, METH_VARARGS, NULL},
    {"choose_listed", choose_listed, METH_VARARGS, NULL},
    {"shortlist_size", shortlist_size, METH_NOARGS, NULL},
    {"standing_of", standing_of, METH_O,
     "How many tokens came from the prompt, and the bits that count towards the warm-up."},
    {"replay_draw", replay_draw, METH_VARARGS, NULL},
    {0},
};
