#include "support.h"

#define GROUP "/subscriptions/s1/resourceGroups/Shop"

static void a_child_has_its_parts_and_lies_in_its_parent(void) {
  char child[128], part[128];
  bool equals = true, contains = false;
  OK(aztoken_id_child(GROUP, "A.B/things", "one", child, sizeof child, NULL, &error));
  SAME(child, GROUP "/providers/A.B/things/one");
  OK(aztoken_id_part(child, "parent", part, sizeof part, NULL, &error));
  SAME(part, GROUP);
  OK(aztoken_id_part("/", "name", part, sizeof part, NULL, &error));
  SAME(part, "");
  OK(aztoken_id_compare(GROUP, child, &equals, &contains, &error));
  CHECK(!equals && contains);
  OK(aztoken_id_compare(GROUP, "/subscriptions/S1/resourcegroups/shop", &equals, NULL, &error));
  CHECK(equals);
}

static void bad_arguments_are_named(void) {
  GIVES(AZTOKEN_CONFIG, "segment 5", aztoken_id_part(GROUP "/..", "id", NULL, 0, NULL, &error));
  GIVES(AZTOKEN_CONFIG, "no such part", aztoken_id_part(GROUP, "colour", NULL, 0, NULL, &error));
  GIVES(AZTOKEN_NULL_ARGUMENT, "other", aztoken_id_compare(GROUP, NULL, NULL, NULL, &error));
}

int main(void) {
  RUN(a_child_has_its_parts_and_lies_in_its_parent);
  RUN(bad_arguments_are_named);
}
