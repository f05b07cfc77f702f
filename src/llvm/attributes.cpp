#include "llvm/attributes.h"

#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

using namespace llvm;

static AttributeSet attributes_of(LLVMValueRef global) {
  if (auto *function = dyn_cast<Function>(unwrap(global)))
    return function->getAttributes().getFnAttrs();
  return unwrap<GlobalVariable>(global)->getAttributes();
}

LLVMAttributeRef accessor_attribute_at(LLVMValueRef global, unsigned index) {
  AttributeSet attributes = attributes_of(global);
  return index < attributes.getNumAttributes() ? wrap(attributes.begin()[index]) : nullptr;
}

LLVMAttributeRef accessor_string_attribute(LLVMValueRef global, const char *name) {
  return wrap(attributes_of(global).getAttribute(name));
}

char *accessor_attribute_text(LLVMAttributeRef attribute) {
  return LLVMCreateMessage(unwrap(attribute).getAsString().c_str());
}

void accessor_add_attribute(LLVMValueRef global, const char *name, const char *value) {
  LLVMContext &context = unwrap(global)->getContext();
  Attribute::AttrKind kind = Attribute::getAttrKindFromName(name);
  Attribute attribute = !*value && Attribute::isEnumAttrKind(kind)
                            ? Attribute::get(context, kind)
                            : Attribute::get(context, name, value);
  if (auto *function = dyn_cast<Function>(unwrap(global)))
    function->addFnAttr(attribute);
  else
    unwrap<GlobalVariable>(global)->setAttributes(
        attributes_of(global).addAttributes(context, AttributeSet::get(context, {attribute})));
}

const char *accessor_metadata_kind_name(LLVMContextRef context, unsigned kind, size_t *length) {
  SmallVector<StringRef, 64> names;
  unwrap(context)->getMDKindNames(names);
  *length = names[kind].size();
  return names[kind].data();
}
