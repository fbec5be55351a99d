// The header from C++: C linkage, and handles that suit smart pointers.
#include <aztoken.h>

#include <iostream>
#include <memory>

template <typename T> using Owned = std::unique_ptr<T, void (*)(T *)>;

static int report(aztoken_error *raw) {
    Owned<aztoken_error> error(raw, aztoken_error_free);
    std::cerr << aztoken_error_message(error.get()) << '\n';
    return 1;
}

int main() {
    aztoken_error *error = nullptr;
    aztoken_credential *made = nullptr;
    if (aztoken_credential_new(R"({"use_environment": true})", &made, &error) != AZTOKEN_OK) {
        return report(error);
    }
    Owned<aztoken_credential> credential(made, aztoken_credential_free);

    const char *scope = "https://management.azure.com/.default";
    aztoken_token *got = nullptr;
    if (aztoken_credential_get_token(credential.get(), scope, &got, &error) != AZTOKEN_OK) {
        return report(error);
    }
    Owned<aztoken_token> token(got, aztoken_token_free);
    std::cout << aztoken_token_value(token.get()) << '\n';
}
